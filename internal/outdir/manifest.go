package outdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

const (
	manifestName   = ".qbench-files"
	manifestHeader = "# qbench wrote these files, and replaces or removes no others."
)

type state string

const (
	folder     state = "folder"
	unfinished state = "unfinished"
	finished   state = "finished"
)

type entry struct {
	Name  string `json:"name"`
	State state  `json:"state"`
	Size  int64  `json:"size,omitempty"`
	CRC   uint32 `json:"crc32c,omitempty"`
}

// manifest is a log with an entry a line. The last entry for a name counts, and a torn line counts for nothing.
type manifest struct {
	file    *os.File
	entries map[string]entry
}

var errForeignManifest = fmt.Errorf(
	"its %s was not written by qbench; move that away, or choose another folder with --out", manifestName)

func openManifest(root *os.Root) (*manifest, error) {
	if info, err := root.Lstat(manifestName); err == nil && !info.Mode().IsRegular() {
		return nil, errForeignManifest
	}
	file, err := root.OpenFile(manifestName, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	m := &manifest{file: file, entries: map[string]entry{}}
	if err := m.load(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return m, nil
}

func (m *manifest) load() error {
	content, err := io.ReadAll(m.file)
	if err != nil {
		return err
	}
	if len(content) > 0 && !bytes.HasPrefix(content, []byte(manifestHeader)) {
		return errForeignManifest
	}
	for line := range bytes.Lines(content) {
		var e entry
		if json.Unmarshal(line, &e) == nil {
			m.entries[e.Name] = e
		}
	}
	return m.compact()
}

func (m *manifest) names() []string { return slices.Sorted(maps.Keys(m.entries)) }

func (m *manifest) record(e entry) error {
	if err := json.NewEncoder(m.file).Encode(e); err != nil {
		return err
	}
	m.entries[e.Name] = e
	return nil
}

// compact overwrites first and truncates afterwards. A kill in between leaves the end of the old log, which agrees.
func (m *manifest) compact() error {
	content := bytes.NewBufferString(manifestHeader + "\n")
	for _, name := range m.names() {
		if err := json.NewEncoder(content).Encode(m.entries[name]); err != nil {
			return err
		}
	}
	if _, err := m.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	size, err := content.WriteTo(m.file)
	if err != nil {
		return err
	}
	return m.file.Truncate(size)
}

// close leaves no trace in a folder that holds nothing of qbench's.
func (m *manifest) close(root *os.Root) error {
	if len(m.entries) == 0 {
		return errors.Join(m.file.Close(), root.Remove(manifestName))
	}
	return errors.Join(m.compact(), m.file.Close())
}
