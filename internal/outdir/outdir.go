// Package outdir guards the output folder: it replaces and removes only the files that qbench wrote there.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Dir is an output folder, held by this process alone. It is safe for concurrent use.
type Dir struct {
	path string
	root *os.Root
	lock *os.File
	// fresh is set if Open made the folder.
	fresh bool

	mu       sync.Mutex
	manifest *manifest
	// created identifies the files from Create that have no checksum yet.
	created map[string]fs.FileInfo
	closed  bool
}

// Open takes the folder at path, and creates it if needed.
func Open(path string) (*Dir, error) {
	d := &Dir{path: path, created: map[string]fs.FileInfo{}}
	if err := d.open(); err != nil {
		d.release()
		return nil, d.wrap(err)
	}
	return d, nil
}

func (d *Dir) open() (err error) {
	_, err = os.Lstat(d.path)
	d.fresh = errors.Is(err, fs.ErrNotExist)
	if err = os.MkdirAll(d.path, 0o777); err != nil {
		return err
	}
	if d.root, err = os.OpenRoot(d.path); err != nil {
		return err
	}
	if d.lock, err = d.root.Open("."); err != nil {
		return err
	}
	err = syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another qbench is using it; wait for that to end, or choose another folder with --out")
	}
	if err != nil {
		return fmt.Errorf("lock: %w", err)
	}
	d.manifest, err = openManifest(d.root)
	return err
}

// Path returns the folder's path as given to Open.
func (d *Dir) Path() string { return d.path }

// Create opens a new, empty file for appending, and makes its parent folders. The name is relative and
// slash-separated. Write through the returned file, not by name, and finish before closing the Dir.
func (d *Dir) Create(name string) (*os.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.create(name)
}

// WriteFile writes a whole file, under the rules of Create.
func (d *Dir) WriteFile(name string, data []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	file, err := d.create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return d.wrap(d.seal(name))
}

func (d *Dir) create(name string) (*os.File, error) {
	if err := d.check(name); err != nil {
		return nil, err
	}
	file, err := d.replace(name)
	return file, d.wrap(err)
}

// replace records each thing before making it, so that a kill leaves nothing unrecorded.
func (d *Dir) replace(name string) (*os.File, error) {
	for _, parent := range parents(name) {
		if _, err := d.root.Lstat(parent); err == nil {
			continue
		}
		if err := d.manifest.record(entry{Name: parent, State: folder}); err != nil {
			return nil, err
		}
		if err := d.root.Mkdir(parent, 0o777); err != nil {
			return nil, err
		}
	}
	// Truncating instead would also empty the user's hard links to the old file.
	if err := d.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := d.manifest.record(entry{Name: name, State: unfinished}); err != nil {
		return nil, err
	}
	file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, unfinishedMode)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	d.created[name] = info
	return file, nil
}

// Check reports each of the names that Create would refuse.
func (d *Dir) Check(names ...string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var refusals []error
	for _, name := range names {
		err := d.check(name)
		// One thing in a parent's place refuses every name below it.
		if err != nil && !slices.ContainsFunc(refusals, func(e error) bool { return e.Error() == err.Error() }) {
			refusals = append(refusals, err)
		}
	}
	return errors.Join(refusals...)
}

// Clear removes the files that qbench wrote and nobody has changed since, and the folders that it made, if then empty.
func (d *Dir) Clear() error { return d.clear(func(string) bool { return true }) }

// ClearFolder is Clear for one folder and what is in it.
func (d *Dir) ClearFolder(folder string) error {
	return d.clear(func(name string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

func (d *Dir) clear(wanted func(name string) bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var errs []error
	for _, name := range slices.Backward(d.manifest.names()) { // A folder sorts before its content.
		if wanted(name) {
			errs = append(errs, d.remove(name))
		}
	}
	return d.wrap(errors.Join(append(errs, d.manifest.compact())...))
}

func (d *Dir) remove(name string) error {
	if d.manifest.entries[name].State == folder {
		if d.checkFolders(append(parents(name), name)) != nil {
			return nil
		}
	} else if d.check(name) != nil {
		return nil
	}
	err := d.root.Remove(name)
	if errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(d.manifest.entries, name)
	delete(d.created, name)
	return nil
}

// Close records the size and checksum of each file from Create, and gives the folder up. A second call does nothing.
func (d *Dir) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	defer d.release()
	var errs []error
	for _, name := range d.manifest.names() {
		if d.manifest.entries[name].State != unfinished || d.check(name) != nil {
			continue
		}
		if err := d.seal(name); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	errs = append(errs, d.manifest.close(d.root))
	if d.fresh {
		_ = syscall.Rmdir(d.path) // It stays unless it is empty, as after a set-up that failed.
	}
	return d.wrap(errors.Join(errs...))
}

func (d *Dir) release() {
	if d.lock != nil {
		// Closing alone leaves the lock with a child process that is between fork and exec.
		_ = syscall.Flock(int(d.lock.Fd()), syscall.LOCK_UN)
		_ = d.lock.Close()
	}
	if d.root != nil {
		_ = d.root.Close()
	}
}

func (d *Dir) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("output folder %q: %w", d.path, err)
}

func (d *Dir) refuse(name, why string) error {
	return fmt.Errorf("%q %s; move it away, or choose another folder with --out", filepath.Join(d.path, name), why)
}
