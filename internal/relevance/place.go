package relevance

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentic/agentic/internal/words"
)

const (
	maxPlaces = 400
	// A line of over maxFrameBytes is no frame, whatever it begins with.
	maxFrameBytes = 1000
)

// place is a file or a module that a report names.
type place struct {
	// segments are the folders and the name.
	segments []string
	line     int
	// module says that it is a dotted name, which has no file type and may go on with a class or a function.
	module bool
	frame  bool
	// rest is a frame's line without the path. It has the function's name.
	rest string
}

const (
	// lineNumber follows a path, as Python, .NET, PHP, GitHub or most others write it.
	lineNumber = `(?:(?:", line |:line |:|\(|#L| on line |,? line )(\d+))?`
	// innerFolders follow the first slash of a frame's path. Unlike in a sentence, they may have spaces and brackets.
	innerFolders = `(?:[^/:"'\s]*(?: [^/:"'\s(]+)*/)*`
)

var (
	filePlace  = lazyRegexp(`([\w./@-]*\w\.[A-Za-z]\w*)` + lineNumber)
	framePlace = lazyRegexp(`((?:[\pL\w.@-]*/` + innerFolders + `(?:[\pL\w-]+ )*[\[+$]*)?[\pL\w.@-]*[\pL\w]\]*\.[A-Za-z]\w*)` + lineNumber)
	dottedName = lazyRegexp(`[A-Za-z_]\w*(?:(?:\.|::|/)[A-Za-z_][\w-]*)+`)
	jvmFrame   = lazyRegexp(`([\w.]+)\.[\w$]+\.[\w$<>]+\((\w+\.\w+):(\d+)\)`)
	// outerFirstFrame is a frame of Python, IPython or pytest, which print the deepest one last.
	outerFirstFrame = lazyRegexp(`^(?:E +)?(?:File "?\S.*(?:", line |\.py:)\d+|\S+\.py in \S+|\S+\.py:\d+:(?: in \S+| \w*)?$)`)
	// innerFirstFrame is a frame of the JVM, .NET, JavaScript, Rust, Go, Ruby, PHP or a debugger.
	innerFirstFrame = lazyRegexp(`^(?:at |from |#\d+ |thread .* panicked at ).*\.\w+(?::|:line |\()\d+|^(?:(?:# )?\S+|(?:\w:)?[/\\].+)\.\w+:\d+(?::in | \+0x|:\d+$)`)
	// frameNoise is the folders of a path, and the words that every frame has.
	frameNoise = lazyRegexp(`^File |[ :]line \d+|[^\s"(]*/` + innerFolders)
)

func isFrame(line string) bool {
	return len(line) <= maxFrameBytes && strings.Contains(line, ".") && (outerFirstFrame().MatchString(line) || innerFirstFrame().MatchString(line))
}

// frameWords keeps a frame's file name and function. Its folders tell more of a machine than of a fault.
func frameWords(line string) string {
	return frameNoise().ReplaceAllString(strings.ReplaceAll(line, `\`, "/"), "")
}

// placesIn returns what text names. Frames come first, the deepest of them first.
func placesIn(text string) []place {
	var outerFirst, innerFirst, others []place
	for line := range strings.Lines(strings.ReplaceAll(text, `\`, "/")) {
		line = strings.TrimSpace(line)
		switch {
		case !strings.ContainsAny(line, ".:/"):
		case !isFrame(line):
			others = append(others, filesIn(line, filePlace())...)
			others = append(others, modulesIn(line)...)
		case outerFirstFrame().MatchString(line):
			outerFirst = append(outerFirst, framesIn(line)...)
		default:
			innerFirst = append(innerFirst, framesIn(line)...)
		}
	}
	slices.Reverse(outerFirst)
	frames := slices.Concat(outerFirst, innerFirst)
	return slices.Concat(frames[:min(len(frames), maxPlaces)], others[:min(len(others), maxPlaces)])
}

func filesIn(line string, pattern *regexp.Regexp) []place {
	var list []place
	for _, m := range pattern.FindAllStringSubmatch(line, maxPlaces) {
		number, _ := strconv.Atoi(m[2]) // 0 if there is none
		list = append(list, place{segments: strings.Split(path.Clean(m[1]), "/"), line: number})
	}
	return list
}

func modulesIn(line string) []place {
	var list []place
	for _, name := range dottedName().FindAllString(line, maxPlaces) {
		if !isCode(name) {
			list = append(list, place{segments: strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".:/", r) }), module: true})
		}
	}
	return list
}

func framesIn(line string) []place {
	list := slices.DeleteFunc(filesIn(line, framePlace()), func(p place) bool { return !isCode(p.name()) })
	if m := jvmFrame().FindStringSubmatch(line); m != nil {
		number, _ := strconv.Atoi(m[3]) // 0 if it is too large
		list = []place{{segments: append(strings.Split(m[1], "."), m[2]), line: number}}
	}
	for i := range list {
		list[i].frame = true
		list[i].rest = strings.ReplaceAll(frameWords(line), list[i].name(), "")
	}
	return list
}

func (p *place) name() string { return p.segments[len(p.segments)-1] }

// mention is a place that was found to be a file of the project.
type mention struct {
	*place
	// share is below 1 if other files fit as well.
	share float64
	// depth counts the project's source files that have a deeper frame.
	depth int
}

// locate returns the mentions of each file. A place is the files whose paths end most like it.
func (c *corpus) locate(places []place) map[int32][]mention {
	byName := map[string][]int32{}
	for _, p := range places {
		for _, segment := range p.segments {
			byName[segment] = nil
		}
	}
	for i, d := range c.docs {
		for _, name := range []string{path.Base(d.path), path.Base(modulePath(d.path))} {
			if list, wanted := byName[name]; wanted && !d.hidden {
				byName[name] = append(list, int32(i))
			}
		}
	}
	found := map[int32][]mention{}
	framed := map[int32]bool{}
	for i := range places {
		p := &places[i]
		files := c.filesAt(p, byName)
		for _, file := range files {
			found[file] = append(found[file], mention{p, 1 / float64(len(files)), len(framed)})
		}
		if p.frame && len(files) > 0 && c.docs[files[0]].kind == source {
			framed[files[0]] = true
		}
	}
	return found
}

func (c *corpus) filesAt(p *place, byName map[string][]int32) []int32 {
	if !p.module {
		return c.closest(p.segments, byName[p.name()], false)
	}
	for end := len(p.segments); end > 1; end-- {
		if files := c.closest(p.segments[:end], byName[p.segments[end-1]], true); len(files) > 0 {
			return files
		}
	}
	return nil
}

// closest returns the files whose paths share the longest ending with segments. The name
// alone is enough only if one of the two has no folder: another library's utils.py is not ours.
func (c *corpus) closest(segments []string, files []int32, asModule bool) []int32 {
	var list []int32
	longest := 1
	for _, file := range files {
		name := c.docs[file].path
		if asModule {
			name = strings.Replace(modulePath(name), "/src/", "/", 1)
		}
		shared := 0
		for ; shared < len(segments) && name != "." && path.Base(name) == segments[len(segments)-1-shared]; shared++ {
			name = path.Dir(name)
		}
		if shared == 1 && (asModule || len(segments) > 1 && name != ".") {
			continue
		}
		if shared > longest {
			longest, list = shared, nil
		}
		if shared == longest {
			list = append(list, file)
		}
	}
	return list
}

// modulePath is a source file's path as an import has it. It is "" for any other file.
func modulePath(name string) string {
	if !isCode(name) {
		return ""
	}
	name = strings.TrimSuffix(name, path.Ext(name))
	if words.OneOf(path.Base(name), "__init__", "index", "mod") {
		return path.Dir(name)
	}
	return name
}
