package reaper

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
)

// cleanupScript repeats its command because the owner's other processes are still ending at the first attempt.
const cleanupScript = `read -r _ && exit
"$@"; sleep 1; "$@" || { sleep 7; "$@"; }`

// OnDeath runs a command if this program ends before it calls cancel. The command must be safe to repeat.
func OnDeath(command ...string) (cancel func(), err error) {
	dog, err := watch(cleanupScript, command...)
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { dog.finish("\n") }), nil
}

// TempDir makes a private folder, as os.MkdirTemp does in the default place. The folder goes when this
// program ends or calls remove, which may be called more than once.
func TempDir(pattern string) (dir string, remove func() error, err error) {
	return TempDirIn(os.TempDir(), pattern)
}

// TempDirIn is TempDir inside the folder parent.
func TempDirIn(parent, pattern string) (dir string, remove func() error, err error) {
	if parent, err = filepath.Abs(parent); err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(parent, pattern); err != nil {
		return "", nil, err
	}
	cancel, err := OnDeath("rm", "-rf", dir)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, sync.OnceValue(func() error {
		defer cancel()
		return os.RemoveAll(dir)
	}), nil
}
