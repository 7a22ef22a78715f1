package localgroup

import (
	"context"
	"path/filepath"
)

// sharedDir is the parent of the data and of the log of a multi-instance queue manager.
func (g *Group) sharedDir() string { return filepath.Join(filepath.Dir(g.Instances[0].Dir), "share") }

// sharePaths gives an instance the first one's data and, since qm.ini is part of that, its port.
func (g *Group) sharePaths(i *Instance) {
	i.Paths, i.Port = i.Paths.Share(g.sharedDir(), filepath.Join(g.sharedDir(), "log")), g.Instances[0].Port
}

// join lists the first instance's queue manager on the second's host.
func (i *Instance) join(ctx context.Context) error {
	_, err := i.Run(ctx, "", "addmqinf", "-v", "Name="+i.group.Name, "-v", "DataPath="+i.Paths.DataDir)
	return err
}
