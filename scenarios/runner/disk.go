package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

const diskEvery = time.Second

var errDiskFull = errors.New("the disk is full")

func isOutOfSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// watchDisks returns when ctx ends, or with errDiskFull. On a full disk, neither a node nor a server can log why it fails.
func (r *run) watchDisks(ctx context.Context) error {
	for journal.SleepUntil(ctx, journal.Now()+diskEvery) == nil {
		if err := r.fullDisk(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) fullDisk() error {
	for _, place := range []struct{ title, dir string }{{"the output folder", r.out.Path()}, {"the database's folder", r.server.Folder()}} {
		if place.dir != "" && isOutOfSpace(tryWriting(place.dir)) {
			return fmt.Errorf("%w: no space left in %s, %s", errDiskFull, place.title, place.dir)
		}
	}
	return nil
}

// tryWriting leaves nothing behind. The file system's count of free blocks would miss a quota, and what is kept for root.
func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".qbench-room-")
	if err != nil {
		return err
	}
	removeErr := os.Remove(file.Name())
	_, err = file.Write(make([]byte, 64<<10))
	return errors.Join(removeErr, err, file.Close())
}
