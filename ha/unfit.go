package ha

// SetUnfit tells the group why applications would be better off with another instance, or with ""
// that they no longer would. A hand-over then prefers any other. Elections take no notice, since an
// unfit active instance is better than none.
func (n *Node) SetUnfit(reason string) {
	if old := n.unfit.Swap(&reason); old == nil || *old != reason {
		n.network.Announce()
	}
}

func (n *Node) unfitness() string {
	if reason := n.unfit.Load(); reason != nil {
		return *reason
	}
	return ""
}
