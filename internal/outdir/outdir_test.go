package outdir

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func open(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func stream(d *Dir, name, content string) error {
	file, err := d.Create(name)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	return file.Close()
}

// earlierRun returns a folder in which a finished qbench left a report and a journal.
func earlierRun(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "new", "out")
	d := open(t, path)
	must(t, d.WriteFile("report.html", []byte("ours")))
	must(t, stream(d, "steady/journal/1", "ours"))
	must(t, d.Close())
	return path
}

func wantListing(t *testing.T, path string, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(path), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && name != manifestName {
			got = append(got, name)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("folder holds %q, want %q", got, want)
	}
}

func wantContent(t failer, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Fatalf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func TestReplacesAndClearsItsOwnFilesInACopy(t *testing.T) {
	path := t.TempDir()
	must(t, os.CopyFS(path, os.DirFS(earlierRun(t))))
	d := open(t, path)
	must(t, d.Check("report.html", "steady/journal/1", "not/there"))
	must(t, d.WriteFile("report.html", []byte("new")))
	wantContent(t, filepath.Join(d.Path(), "report.html"), "new")
	must(t, d.Clear())
	must(t, d.Close())
	if left, _ := os.ReadDir(path); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
}

func TestRefusesAndKeepsWhatIsTheUsers(t *testing.T) {
	write := func(path string) error { return os.WriteFile(path, []byte("mine"), 0o644) }
	link := func(path string) error {
		_ = os.Rename(path, path+".moved")
		return os.Symlink(filepath.Base(path)+".moved", path)
	}
	for _, c := range []struct {
		about, touched, name, why string
		touch                     func(path string) error
	}{
		{"own file", "summary.md", "summary.md", "not written by qbench", write},
		{"edit of the same size", "report.html", "report.html", "has changed", write},
		{"edited journal", "steady/journal/1", "steady/journal/1", "has changed", write},
		{"link to our content", "report.html", "report.html", "symbolic link", link},
		{"dangling link", "junit.xml", "junit.xml", "symbolic link", link},
		{"linked parent", "steady", "steady/journal/1", "needs a folder", link},
		{"file as parent", "kill", "kill/run.json", "needs a folder", write},
		{"folder", "junit.xml", "junit.xml", "not a plain file", func(path string) error { return os.Mkdir(path, 0o755) }},
	} {
		t.Run(c.about, func(t *testing.T) {
			path := earlierRun(t)
			touched := filepath.Join(path, c.touched)
			must(t, c.touch(touched))
			before, _ := os.ReadFile(filepath.Join(path, c.name))
			d := open(t, path)
			wantError(t, d.Check("free", c.name), touched, c.why, "--out")
			must(t, d.Clear())
			wantError(t, d.WriteFile(c.name, []byte("new")), touched, c.why)
			wantError(t, stream(d, c.name, "new"), touched, c.why)
			if after, _ := os.ReadFile(filepath.Join(path, c.name)); string(after) != string(before) {
				t.Fatalf("content went from %q to %q", before, after)
			}
		})
	}
}

func TestClearKeepsFoldersThatAreTheUsersOrHoldTheirFiles(t *testing.T) {
	path := earlierRun(t)
	must(t, os.Mkdir(filepath.Join(path, "mine"), 0o755))
	must(t, os.WriteFile(filepath.Join(path, "steady/notes"), nil, 0o644))
	d := open(t, path)
	must(t, d.WriteFile("mine/plot.svg", nil))
	must(t, d.Clear())
	wantListing(t, path, "mine", "steady", "steady/notes")
}

func TestKeepsAFileReplacedDuringTheRun(t *testing.T) {
	path := t.TempDir()
	d := open(t, path)
	must(t, stream(d, "journal", "ours"))
	must(t, os.Remove(filepath.Join(path, "journal")))
	must(t, os.WriteFile(filepath.Join(path, "journal"), []byte("mine"), 0o644))
	must(t, d.Close())
	must(t, open(t, path).Clear())
	wantContent(t, filepath.Join(path, "journal"), "mine")
}

func TestLeavesHardLinksAlone(t *testing.T) {
	path := earlierRun(t)
	must(t, os.Link(filepath.Join(path, "report.html"), filepath.Join(path, "kept.html")))
	must(t, open(t, path).WriteFile("report.html", []byte("new")))
	wantContent(t, filepath.Join(path, "kept.html"), "ours")
}

func TestRefusesNamesOutsideTheFolder(t *testing.T) {
	above := t.TempDir()
	d := open(t, filepath.Join(above, "out"))
	for _, name := range []string{"", ".", "../x", "a/../../x", filepath.Join(above, "x"), "a//b", manifestName} {
		wantError(t, d.WriteFile(name, nil), "cannot name a file")
	}
	must(t, d.Close())
	wantListing(t, above)
}

func TestRefusesAForeignManifest(t *testing.T) {
	path := t.TempDir()
	must(t, os.WriteFile(filepath.Join(path, manifestName), []byte("mine"), 0o644))
	_, err := Open(path)
	wantError(t, err, manifestName, "not written by qbench")
	wantContent(t, filepath.Join(path, manifestName), "mine")
}

func TestConcurrentWritersAndChildProcesses(t *testing.T) {
	path := t.TempDir()
	d := open(t, path)
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			file, err := d.Create(fmt.Sprintf("run/nodes/%d", i))
			if err != nil {
				return err
			}
			child := exec.Command("echo", "from a child")
			child.Stdout = file
			if err := child.Run(); err != nil {
				return err
			}
			return file.Close()
		})
	}
	must(t, group.Wait())
	must(t, d.Close())
	wantContent(t, filepath.Join(path, "run/nodes/7"), "from a child\n")
	must(t, open(t, path).Clear())
	wantListing(t, path)
}

const holdVariable = "OUTDIR_TEST_HOLD"

func TestAnotherProcessIsRefusedUntilTheFirstIsKilled(t *testing.T) {
	if path := os.Getenv(holdVariable); path != "" {
		d := open(t, path)
		must(t, d.WriteFile("edited", []byte("ours")))
		must(t, stream(d, "replaced", "ours"))
		must(t, stream(d, "run/journal", "ours"))
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	path := t.TempDir()
	first := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	first.Env = append(os.Environ(), holdVariable+"="+path)
	_, err := first.StdinPipe()
	must(t, err)
	output, err := first.StdoutPipe()
	must(t, err)
	must(t, first.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	_, refusal := Open(path)
	must(t, first.Process.Kill())
	_ = first.Wait()
	if line != "ready\n" {
		t.Fatalf("the first process said %q", line)
	}
	wantError(t, refusal, path, "another qbench")

	must(t, os.WriteFile(filepath.Join(path, "edited"), []byte("mine"), 0o644))
	must(t, os.Remove(filepath.Join(path, "replaced")))
	must(t, os.WriteFile(filepath.Join(path, "replaced"), []byte("mine"), 0o644))
	log, err := os.ReadFile(filepath.Join(path, manifestName))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(path, manifestName), append(log, `{"name":"torn`...), 0o644))
	must(t, open(t, path).Clear())
	wantListing(t, path, "edited", "replaced")
}

func TestUsersFilesSurviveAnyHistory(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		path := t.TempDir()
		d, err := Open(path)
		must(rt, err)
		defer func() { must(rt, d.Close()) }()
		names := rapid.SampledFrom([]string{"a", "b", "run/a", "run/deep/b"})
		content := map[string]string{}
		write := func(how func(name string) error) func(*rapid.T) {
			return func(rt *rapid.T) {
				name := names.Draw(rt, "name")
				err := how(name)
				if (err != nil) != (content[name] == "mine") {
					rt.Fatalf("writing over %q gave %v", content[name], err)
				}
				if err == nil {
					content[name] = "ours"
				}
			}
		}
		rt.Repeat(map[string]func(*rapid.T){
			"write":  write(func(name string) error { return d.WriteFile(name, []byte("ours")) }),
			"create": write(func(name string) error { return stream(d, name, "ours") }),
			"user writes": func(rt *rapid.T) {
				name := names.Draw(rt, "name")
				file := filepath.Join(path, name)
				must(rt, os.MkdirAll(filepath.Dir(file), 0o755))
				must(rt, os.RemoveAll(file))
				must(rt, os.WriteFile(file, []byte("mine"), 0o644))
				content[name] = "mine"
			},
			"clear": func(rt *rapid.T) {
				must(rt, d.Clear())
				for name, whose := range content {
					if whose == "mine" {
						continue
					}
					if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
						rt.Fatalf("%s was not cleared", name)
					}
					delete(content, name)
				}
			},
			"reopen": func(rt *rapid.T) {
				must(rt, d.Close())
				d, err = Open(path)
				must(rt, err)
			},
			"": func(rt *rapid.T) {
				for name, want := range content {
					wantContent(rt, filepath.Join(path, name), want)
				}
			},
		})
	})
}
