package tools

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/picture"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/internal/words"
	"github.com/agentic/agentic/workspace"
)

// firstBytes returns up to 16 bytes from the start of a file.
func firstBytes(content *workspace.Content) string {
	var start [16]byte
	if content.IsDir {
		return ""
	}
	n, _ := content.ReadAt(start[:], 0) // what cannot be read has no known kind
	return string(start[:n])
}

// imageType returns the media type of a picture that models can see, or "".
func imageType(content *workspace.Content) string {
	switch head := firstBytes(content); {
	case len(head) < 16:
	case strings.HasPrefix(head, "\x89PNG\r\n\x1a\n"):
		return "image/png"
	case strings.HasPrefix(head, "\xff\xd8\xff"):
		return "image/jpeg"
	case (head[:6] == "GIF87a" || head[:6] == "GIF89a") && slices.ContainsFunc([]byte(head[6:]), func(b byte) bool { return b < '\t' }):
		return "image/gif"
	case head[:4] == "RIFF" && head[8:15] == "WEBPVP8":
		return "image/webp"
	}
	return ""
}

func readImage(content *workspace.Content, kind string) (reply, error) {
	name := snip.Quoted(content.Path)
	p, err := picture.Fit(content, content.Size, kind)
	if err != nil {
		return reply{}, fmt.Errorf("%s %w", name, err)
	}
	remark := fmt.Sprintf("%s: %s, %d bytes", name, kind, content.Size)
	switch {
	case p.Size != p.Original:
		remark += fmt.Sprintf("; scaled from %dx%d to %dx%d, to fit what models take", p.Original.X, p.Original.Y, p.Size.X, p.Size.Y)
	case p.Size.X > 0:
		remark += fmt.Sprintf("; scaled down to %d bytes of %s, at its full %dx%d, to fit what models take", len(p.Data), p.MIMEType, p.Size.X, p.Size.Y)
	}
	return reply{body: "[" + remark + "]", images: []Image{{p.MIMEType, p.Data}}}, nil
}

// commandFor returns a sentence, after a space, on how a command can show a file that is not text. It is "" if none can be run.
func (r *request) commandFor(content *workspace.Content) string {
	if !r.has("bash") && !r.has("exec_command") {
		return ""
	}
	extension := strings.ToLower(path.Ext(content.Path))
	switch head := firstBytes(content); {
	case strings.HasPrefix(head, "%PDF-"):
		return " It is a PDF: get its text with the command pdftotext -layout FILE -, or its pages as images with pdftoppm -png."
	case strings.HasPrefix(head, "PK\x03\x04") && words.OneOf(extension, ".docx", ".odt", ".epub"):
		return " Get its text with the command pandoc -t plain FILE, or list its parts with unzip -l."
	case strings.HasPrefix(head, "PK\x03\x04"):
		return " It is a ZIP archive: list it with the command unzip -l, and show a part with unzip -p."
	case words.HasSuffix(strings.ToLower(content.Path), ".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst"):
		return " List it with the command tar -tf."
	case strings.HasPrefix(head, "\x1f\x8b"):
		return " It is compressed: show it with the command gzip -dc."
	case strings.HasPrefix(head, "SQLite format 3"):
		return " It is a database: query it with the command sqlite3 -readonly."
	case words.OneOf(extension, ".bmp", ".tif", ".tiff", ".heic", ".avif", ".ico"):
		return " Convert it to PNG with a command, such as magick, and read that."
	}
	return " Inspect it with a command, such as file or xxd."
}

// readNotes says what is unusual about a file that was shown.
func (r *request) readNotes(content *workspace.Content) []string {
	var notes []string
	if content.Note != "" {
		notes = append(notes, content.Note)
	}
	// A PDF without compressed streams passes for text.
	if strings.HasPrefix(firstBytes(content), "%PDF-") {
		notes = append(notes, "This is the file's source."+r.commandFor(content))
	}
	return notes
}
