package packs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/agentic/agentic/internal/frontmatter"
	"github.com/agentic/agentic/internal/paths"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/userfile"
	"github.com/agentic/agentic/skills"
)

type manifest struct {
	Name       string                 `json:"name"`
	Version    loose                  `json:"version"`
	DependsOn  many[string]           `json:"depends_on"`
	Skills     listing                `json:"skills"`
	Agents     listing                `json:"agents"`
	Deprecated map[string]deprecation `json:"deprecated_skills"`
}

type deprecation struct {
	MovedTo string `json:"moved_to"`
	NewName string `json:"new_name"`
	Message string `json:"message"`
}

// listing is a manifest's skills or agents: entries by name, or a list of paths.
type listing []listed

type listed struct {
	Name        string       `json:"name"`
	Path        string       `json:"path"`
	Description string       `json:"description"`
	DependsOn   many[string] `json:"depends_on"`
}

func (l *listing) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*many[listed])(l))
	}
	var byName map[string]listed
	err := json.Unmarshal(data, &byName)
	*l = listing{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		one := byName[name]
		one.Name = name
		*l = append(*l, one)
	}
	return err
}

func (l *listed) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &l.Path)
	}
	type fields listed
	return json.Unmarshal(data, (*fields)(l))
}

// Item is a skill or an agent.
type Item struct {
	skills.Skill
	Pack string // or, for a skill from elsewhere, a word for its source
	// Needs are the names of the skills that an agent uses.
	Needs []string
}

// Text returns the item's file.
func (i Item) Text() (string, error) {
	raw, err := userfile.ReadSmall(i.Path, maxFileMiB)
	if err != nil {
		return "", err
	}
	return plain(raw)
}

// contents is what a pack's folder holds.
type contents struct {
	manifest
	dir            string // with links resolved
	commit         string
	skills, agents []Item
	skipped        []skills.Skipped
}

// readContents takes the first manifest that lists skills, and without one searches the folder.
func readContents(dir, tile string) (*contents, error) {
	actual, err := filepath.EvalSymlinks(dir)
	if err != nil || !paths.IsDir(actual) {
		return nil, fmt.Errorf("there is no folder %s", dir)
	}
	c := &contents{dir: actual}
	names := []string{"directory.json", "tile.json", ".tessl-plugin/plugin.json"}
	if tile != "" {
		names = slices.Insert(slices.DeleteFunc(names, func(name string) bool { return name == tile }), 0, tile)
	}
	found := false
	for _, name := range names {
		if m, ok := c.readManifest(name); ok {
			if !found {
				c.manifest, found = m, true
			}
			c.Skills = m.Skills
			if c.Skills != nil {
				break
			}
		}
	}
	if c.Skills == nil {
		c.search(c.dir)
	}
	for _, one := range c.Skills {
		c.addSkill(one)
	}
	more, _ := c.readManifest("agents.json")
	personas := c.agents
	c.agents = nil
	for _, one := range slices.Concat(c.Agents, more.Agents) {
		if item, _, ok := c.read(one); ok {
			c.agents = append(c.agents, item)
		}
	}
	// The Hanami pack's manifest leaves its personas out.
	if c.Skills != nil && len(c.agents)+len(personas) == 0 {
		unlisted := contents{dir: c.dir}
		if dir, err := c.locate("skills/personas"); err == nil {
			unlisted.search(dir)
		}
		personas = unlisted.agents
	}
	c.skills, c.agents = unique(c.skills), unique(append(c.agents, personas...))
	return c, nil
}

func unique(items []Item) []Item {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item Item) bool {
		key := strings.ToLower(item.Name)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func (c *contents) skip(name string, why error) {
	if pathErr, ok := errors.AsType[*fs.PathError](why); ok {
		why = pathErr.Err
	}
	c.skipped = append(c.skipped, skills.Skipped{Path: c.dir + string(filepath.Separator) + name, Reason: why.Error()})
}

// locate returns the real path of a name, which neither ".." nor a link can take out of the pack.
func (c *contents) locate(name string) (string, error) {
	leaves := errors.New("the path leaves the pack")
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsLocal(name) {
		return "", leaves
	}
	actual, err := filepath.EvalSymlinks(filepath.Join(c.dir, name))
	if err != nil {
		return "", err
	}
	if !paths.Contains(c.dir, actual) {
		return "", leaves
	}
	return actual, nil
}

func (c *contents) readManifest(name string) (m manifest, ok bool) {
	path, err := c.locate(name)
	var raw []byte
	if err == nil {
		raw, err = userfile.ReadSmall(path, maxFileMiB)
	}
	if err == nil {
		_, err = decode(raw, &m)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.skip(name, err)
	}
	if err != nil {
		return manifest{}, false
	}
	return m, true
}

func (c *contents) search(dir string) {
	found, skipped := skills.Discover([]skills.Source{{Dir: dir, Within: c.dir}})
	c.skipped = append(c.skipped, skipped...)
	for _, skill := range found {
		if name, err := filepath.Rel(c.dir, skill.Path); err == nil {
			c.addSkill(listed{Name: skill.Name, Path: name})
		}
	}
}

func (c *contents) addSkill(one listed) {
	if dir, err := c.locate(one.Path); err == nil && one.Name == "" && paths.IsDir(dir) {
		c.search(dir)
	} else if item, persona, ok := c.read(one); ok {
		c.skills = append(c.skills, item)
		if persona {
			c.agents = append(c.agents, item)
		}
	}
}

// read keeps whatever a manifest lists and can be read, even without frontmatter.
func (c *contents) read(one listed) (item Item, persona, ok bool) {
	if one.Path == "" {
		c.skip(one.Name, errors.New(`its entry in the manifest has no "path"`))
		return item, false, false
	}
	path, err := c.locate(one.Path)
	if err == nil && paths.IsDir(path) {
		path, err = c.locate(one.Path + "/SKILL.md")
	}
	var text string
	item.Path, item.Dir = path, filepath.Dir(path)
	if err == nil {
		text, err = item.Text()
	}
	if err != nil {
		c.skip(one.Path, err)
		return item, false, false
	}
	file, err := frontmatter.Parse([]byte(text))
	if err != nil {
		file.Body = text
	}
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if strings.EqualFold(stem, "skill") {
		stem = filepath.Base(item.Dir)
	}
	opening, _, _ := strings.Cut(strings.TrimLeft(file.Body, "# \t\n"), "\n")
	item.Name = cmp.Or(snip.Line(cmp.Or(one.Name, file.Fields["name"]), maxName), snip.Line(stem, maxName))
	item.Description = snip.Line(cmp.Or(one.Description, file.Fields["description"], opening), maxDescription)
	item.Needs = one.DependsOn
	if item.Needs == nil && strings.Contains(file.Fields["metadata"], "dependencies") {
		item.Needs = dependencies(text)
	}
	return item, strings.EqualFold(file.Fields["type"], "persona"), true
}

// dependencies reads metadata.dependencies alone, since the header around it may not be valid YAML.
func dependencies(text string) (names []string) {
	var block []string
	depth := -1
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		indent := len(line) - len(rest)
		if depth < 0 && indent > 0 && strings.HasPrefix(rest, "dependencies:") {
			depth = indent
		} else if depth < 0 || strings.TrimSpace(rest) == "" {
			continue
		} else if indent < depth || indent == depth && !strings.HasPrefix(rest, "- ") {
			break
		}
		block = append(block, line)
	}
	var parsed struct{ Dependencies []struct{ Skills []string } }
	// What has another shape is left out; the model still sees it in the file.
	_ = yaml.Unmarshal([]byte(strings.Join(block, "")), &parsed)
	for _, group := range parsed.Dependencies {
		names = append(names, group.Skills...)
	}
	return names
}
