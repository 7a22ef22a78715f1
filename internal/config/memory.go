package config

const memoryStanza = "Memory"

// DefaultMemoryBudget applies unless qm.ini has a Budget.
const DefaultMemoryBudget = 1024 << 20

var memoryBudget = bound{"Budget", 128, 1 << 20}

func (qm *QueueManager) readMemory(s stanza) error {
	megabytes := int64(DefaultMemoryBudget >> 20)
	err := read(s, memoryBudget, &megabytes)
	qm.MemoryBudget = megabytes << 20
	return err
}
