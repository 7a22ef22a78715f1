package storage

import (
	"path/filepath"

	"github.com/troika-mq/troika/ha/internal/epoch"
	"github.com/troika-mq/troika/ha/internal/meta"
)

// Inheritance is what the next owner of shared storage takes over.
var Inheritance = epoch.Contents{Copied: metaName, Linked: []string{extentsName, keptName}}

// FencedBy returns the options with all access to the disk behind an owner's fence.
func (o Options) FencedBy(owner *epoch.Owner) Options {
	o.FS, o.Meta = owner.FS(), owner.Meta(meta.File(filepath.Join(o.Dir, metaName)))
	return o
}
