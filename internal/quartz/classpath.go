package quartz

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	schedulerClass = "org.quartz.Scheduler"
	debianFolder   = "/usr/share/java"
)

// debianExtras stand in for whatever the user's class path lacks, except Quartz itself.
var debianExtras = []string{"slf4j-api.jar", "slf4j-simple.jar", "c3p0.jar", "HikariCP.jar", "postgresql.jar", "mariadb-java-client.jar"}

// loggerMarks are the files by which SLF4J 1 and 2 find a logging library.
var loggerMarks = []string{"org/slf4j/impl/StaticLoggerBinder.class", "META-INF/services/org.slf4j.spi.SLF4JServiceProvider"}

// entry is a jar, or a folder of classes.
type entry struct {
	path string
	// origin is the user's name for it.
	origin string
}

type classpath []entry

func (c classpath) String() string {
	paths := make([]string, len(c))
	for i, e := range c {
		paths[i] = e.path
	}
	return strings.Join(paths, string(os.PathListSeparator))
}

// holder returns the entry that Java would load a class from, or nil.
func (c classpath) holder(class string) *entry {
	for i := range c {
		if c[i].has(strings.ReplaceAll(class, ".", "/") + ".class") {
			return &c[i]
		}
	}
	return nil
}

func (e *entry) open(use func(fs.FS) error) error {
	if info, err := os.Stat(e.path); err == nil && info.IsDir() {
		return use(os.DirFS(e.path))
	}
	jar, err := zip.OpenReader(e.path)
	if err != nil {
		return fmt.Errorf("%s is neither a folder nor a jar: %w", e.origin, err)
	}
	defer jar.Close()
	return use(jar)
}

func (e *entry) has(name string) bool {
	return e.open(func(files fs.FS) error {
		_, err := fs.Stat(files, name)
		return err
	}) == nil
}

func readClasspath(given []string) (c classpath, err error) {
	for _, list := range given {
		for _, name := range filepath.SplitList(list) {
			if filepath.Base(name) == "*" { // Java's way to name a folder's jars.
				name = filepath.Dir(name)
			}
			found, err := expand(name)
			if err != nil {
				return nil, fmt.Errorf("--quartz-classpath: %w", err)
			}
			c = append(c, found...)
		}
	}
	// The application's logging could write to its files and servers.
	c = slices.DeleteFunc(c, func(e entry) bool {
		return slices.ContainsFunc(loggerMarks, e.has) && classpath{e}.holder(schedulerClass) == nil
	})
	names := debianExtras
	if len(given) == 0 {
		names = append([]string{"quartz2.jar"}, names...)
	}
	for _, name := range names {
		path := filepath.Join(debianFolder, name)
		if _, err := os.Stat(path); err == nil {
			c = append(c, entry{path, path})
		}
	}
	return c, nil
}

// expand returns a jar; a folder and the jars in it; or the classes and libraries of a Spring Boot jar or a war.
func expand(name string) (classpath, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	whole := entry{path, name}
	found := classpath{whole}
	err = whole.open(func(files fs.FS) error {
		for _, inner := range []string{"BOOT-INF", "WEB-INF"} {
			if _, absent := fs.Stat(files, inner+"/lib"); absent != nil {
				continue
			}
			dir := filepath.Join(path, inner)
			if !info.IsDir() {
				if dir, err = unpack(path, files, inner); err != nil {
					return fmt.Errorf("unpack %s: %w", name, err)
				}
			}
			found = append(classpath{{filepath.Join(dir, "classes"), name}}, jarsIn(filepath.Join(dir, "lib"), filepath.Join(name, inner, "lib"))...)
			return nil
		}
		if info.IsDir() {
			found = append(found, jarsIn(path, name)...)
		}
		return nil
	})
	return found, err
}

func jarsIn(dir, origin string) (jars classpath) {
	names, _ := fs.Glob(os.DirFS(dir), "*.jar") // The pattern is well formed.
	for _, name := range names {
		jars = append(jars, entry{filepath.Join(dir, name), filepath.Join(origin, name)})
	}
	return jars
}

// unpack copies a folder of a jar into the cache, since Java cannot load from a jar within a jar.
func unpack(jarPath string, files fs.FS, inner string) (string, error) {
	key, err := hashFile(jarPath)
	if err != nil {
		return "", err
	}
	return cached("jar", key, func(dir string) error {
		folder, err := fs.Sub(files, inner)
		if err != nil {
			return err
		}
		return os.CopyFS(dir, folder)
	})
}
