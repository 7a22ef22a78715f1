// Package manual checks the manual against the tree: its links, its index and its map of the packages.
package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	tree = os.DirFS("../..")

	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // a URL has a colon
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	namedPage   = regexp.MustCompile(`\bdocs/[\w/-]+\.(?:md|png|svg)(?:#[\w-]+)?`)
)

// readTree returns the repository's files by path, without build output or the state of tools.
func readTree(t *testing.T) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".vagrant", "dist", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// anchors returns the anchors that GitHub makes from a page's headings.
func anchors(page string) []string {
	var all []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if n := seen[anchor]; n > 0 {
			all = append(all, fmt.Sprintf("%s-%d", anchor, n))
		} else {
			all = append(all, anchor)
		}
		seen[anchor]++
	}
	return all
}

// links returns the targets of a page's relative links, as paths from the top of the repository.
func links(name, page string) []string {
	var targets []string
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(page, ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		if strings.HasPrefix(match[1], "#") {
			targets = append(targets, name+match[1])
		} else {
			targets = append(targets, path.Join(path.Dir(name), match[1]))
		}
	}
	return targets
}

func TestLinksAndNamedPagesExist(t *testing.T) {
	files := readTree(t)
	for name, text := range files {
		targets := namedPage.FindAllString(text, -1)
		if path.Ext(name) == ".md" {
			targets = append(targets, links(name, text)...)
		}
		for _, target := range targets {
			file, anchor, _ := strings.Cut(target, "#")
			if _, err := fs.Stat(tree, file); err != nil {
				t.Errorf("%s refers to %s, which does not exist", name, file)
			} else if anchor != "" && !slices.Contains(anchors(files[file]), anchor) {
				t.Errorf("%s refers to %s, but that page has no such heading", name, target)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	files := readTree(t)
	listed := links(index, files[index])
	for name := range files {
		if strings.HasPrefix(name, "docs/") && path.Ext(name) == ".md" && name != index && !slices.Contains(listed, name) {
			t.Errorf("%s does not list %s", index, name)
		}
	}
}

func TestTheArchitecturePageNamesEveryPackage(t *testing.T) {
	const page = "docs/internals/architecture.md"
	files := readTree(t)
	missing := map[string]bool{}
	for name := range files {
		if path.Ext(name) != ".go" || strings.HasPrefix(name, "tests/") || strings.Contains(name, "/testdata/") {
			continue
		}
		pkg := path.Dir(name)
		last := path.Base(pkg) + "`"
		if !missing[pkg] && !strings.Contains(files[page], "`"+last) && !strings.Contains(files[page], "/"+last) {
			missing[pkg] = true
			t.Errorf("the map in %s lacks %s", page, pkg)
		}
	}
}
