// Package quartz runs real Java Quartz as a node under test: it finds a JDK and the jars, compiles the
// node's embedded source, and says how to start it. docs/quartz.md describes the result.
package quartz

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/magiconair/properties"
)

//go:embed java/*.java
var sources embed.FS

// Install is a Java runtime with Quartz and the compiled node.
type Install struct {
	// Version and Origin are Quartz's: its release, and the jar that it came from.
	Version, Origin string
	// JavaVersion is the JDK's.
	JavaVersion string

	java      string
	classpath classpath
}

// Find prepares the node for the Quartz among the given jars, folders and Spring Boot jars, or with none, for Debian's.
func Find(ctx context.Context, entries []string) (*Install, error) {
	javac, err := findCompiler()
	if err != nil {
		return nil, err
	}
	version, err := exec.CommandContext(ctx, javac, "-version").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s -version: %w: %s", javac, err, version)
	}
	// JAVA_TOOL_OPTIONS is echoed before the version, and may hold anything.
	words := strings.Fields("unknown " + string(version))
	in := &Install{java: filepath.Join(filepath.Dir(javac), "java"), JavaVersion: words[len(words)-1]}
	if in.classpath, err = readClasspath(entries); err != nil {
		return nil, err
	}
	quartz := in.classpath.holder(schedulerClass)
	switch {
	case quartz != nil:
	case len(entries) == 0:
		return nil, errors.New("no Quartz found: install Debian's (apt-get install libquartz2-java, or make setup), or give yours with --quartz-classpath")
	default:
		return nil, fmt.Errorf("--quartz-classpath has no Quartz: nothing in it holds %s", schedulerClass)
	}
	if in.Version, err = quartz.quartzVersion(); err != nil {
		return nil, err
	}
	in.Origin = quartz.origin
	if err := in.require("org.slf4j.Logger", "libslf4j-java"); err != nil {
		return nil, err
	}
	classes, err := in.compile(ctx, javac, quartz.path)
	in.classpath = append(classpath{{path: classes}}, in.classpath...)
	return in, err
}

// findCompiler follows links, so that the java beside it is of the same JDK.
func findCompiler() (string, error) {
	name := "javac"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		name = filepath.Join(home, "bin", name)
	}
	javac, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("the quartz engine needs a JDK: install one (apt-get install default-jdk-headless, or make setup), or set JAVA_HOME: %w", err)
	}
	return filepath.EvalSymlinks(javac)
}

func (in *Install) require(class, debianPackage string) error {
	if in.classpath.holder(class) == nil {
		return fmt.Errorf("the quartz engine needs %s: apt-get install %s, or add its jar to --quartz-classpath", class, debianPackage)
	}
	return nil
}

func (e *entry) quartzVersion() (version string, err error) {
	err = e.open(func(files fs.FS) error {
		text, _ := fs.ReadFile(files, "org/quartz/core/quartz-build.properties") // A repackaged jar may lack it.
		build, err := properties.Load(text, properties.ISO_8859_1)
		if err == nil {
			version = build.GetString("version", "of unknown version")
		}
		return err
	})
	var major, minor int
	if _, unknown := fmt.Sscanf(version, "%d.%d", &major, &minor); unknown == nil && (major < 2 || major == 2 && minor < 3) {
		return "", fmt.Errorf("%s is Quartz %s, and qbench needs 2.3 or later", e.origin, version)
	}
	return version, err
}

// compile returns the folder of the node's classes, for this source, JDK and Quartz.
func (in *Install) compile(ctx context.Context, javac, quartzPath string) (string, error) {
	names, _ := fs.Glob(sources, "java/*.java") // They are compiled in.
	key := sha256.New()
	fmt.Fprintln(key, in.JavaVersion, in.Version, quartzPath)
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		key.Write(text)
	}
	return cached("node", key.Sum(nil), func(dir string) error {
		if err := os.CopyFS(dir, sources); err != nil {
			return err
		}
		// No annotation processor of the user's jars may run.
		cmd := exec.CommandContext(ctx, javac, append([]string{"-proc:none", "-nowarn", "-d", ".", "-cp", in.classpath.String()}, names...)...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("compile the node for Quartz %s with %s: %w\n%s", in.Version, javac, err, output)
		}
		return nil
	})
}

// cached returns a folder in the user's cache, which fill makes on first use. It appears whole or not at all.
func cached(kind string, key []byte, fill func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder for the Java node: %w", err)
	}
	root = filepath.Join(root, "qbench")
	dir := filepath.Join(root, kind+"-"+hex.EncodeToString(key[:12]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", fmt.Errorf("make the cache folder (XDG_CACHE_HOME can move it): %w", err)
	}
	draft, err := os.MkdirTemp(root, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, fs.ErrExist) { // Another qbench may have been quicker.
		return "", err
	}
	return dir, nil
}

func hashFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), err
}
