package cluster

// Learn has the full repositories keep this queue manager told of the instances of some queues. The
// interest lapses unless it is repeated.
func (c *Manager) Learn(queues []string) {
	c.lock()
	defer c.mu.Unlock()
	for _, name := range queues {
		c.ask(name)
	}
}
