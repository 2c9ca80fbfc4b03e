package outdir

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
)

// A file is read-only until it has a checksum. After a kill, that tells it from one that the user
// has put in its place, and unlike an inode number it survives copying the folder.
const (
	unfinishedMode = 0o444
	ownerWrite     = 0o200
)

// check returns nil if name is free, or holds a file that qbench wrote and nobody has changed.
func (d *Dir) check(name string) error {
	if !fs.ValidPath(name) || name == "." || name == manifestName {
		return d.wrap(fmt.Errorf("%q cannot name a file in it", name))
	}
	if err := d.checkFolders(parents(name)); err != nil {
		return err
	}
	info, err := d.root.Lstat(name)
	recorded, known := d.manifest.entries[name]
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return d.wrap(err)
	case info.Mode()&fs.ModeSymlink != 0:
		return d.refuse(name, "is a symbolic link")
	case !info.Mode().IsRegular():
		return d.refuse(name, "is not a plain file")
	case !known || recorded.State == folder:
		return d.refuse(name, "was not written by qbench")
	}
	same, err := d.unchanged(recorded, info)
	if err == nil && !same {
		return d.refuse(name, "has changed since qbench wrote it")
	}
	return d.wrap(err)
}

// checkFolders returns nil if each name, outermost first, is free or a real folder.
func (d *Dir) checkFolders(names []string) error {
	for _, name := range names {
		info, err := d.root.Lstat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return d.wrap(err)
		case !info.IsDir():
			return d.refuse(name, "is a file or link where qbench needs a folder")
		}
	}
	return nil
}

func (d *Dir) unchanged(recorded entry, info fs.FileInfo) (bool, error) {
	if created, ok := d.created[recorded.Name]; ok {
		return os.SameFile(created, info) && created.Mode() == info.Mode(), nil
	}
	if recorded.State == unfinished {
		return info.Mode()&ownerWrite == 0, nil
	}
	if recorded.Size != info.Size() {
		return false, nil
	}
	current, err := d.measure(recorded.Name)
	return current == recorded, err
}

// seal records a file's present content as qbench's, and makes it an ordinary, writable file.
func (d *Dir) seal(name string) error {
	info, err := d.root.Lstat(name)
	if err != nil {
		return err
	}
	sealed, err := d.measure(name)
	if err != nil {
		return err
	}
	if err := d.manifest.record(sealed); err != nil {
		return err
	}
	delete(d.created, name)
	_ = d.root.Chmod(name, info.Mode()|ownerWrite) // Some file systems have no modes, and the checksum needs none.
	return nil
}

// measure uses a CRC because it guards against accidents, not forgery, and journals are large.
func (d *Dir) measure(name string) (entry, error) {
	file, err := d.root.Open(name)
	if err != nil {
		return entry{}, err
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, file)
	return entry{Name: name, State: finished, Size: size, CRC: sum.Sum32()}, errors.Join(err, file.Close())
}

// parents lists the folders above name, outermost first.
func parents(name string) []string {
	var folders []string
	parts := strings.Split(name, "/")
	for i := 1; i < len(parts); i++ {
		folders = append(folders, strings.Join(parts[:i], "/"))
	}
	return folders
}
