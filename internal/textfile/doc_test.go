package textfile

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/agentic/agentic/internal/fault"
)

// format is a way to save text, with a sentence that it can hold.
type format struct {
	name, bom string
	encoding  encoding.Encoding
	sentence  string
}

func formats() []format {
	const mixed = "naïve 日本語 🙂 ਊ੍ and plain words"
	le, be := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	return []format{
		{"", "", encoding.Nop, mixed},
		{"UTF-8 with BOM", "\xEF\xBB\xBF", encoding.Nop, mixed},
		{"UTF-16LE with BOM", "\xFF\xFE", le, mixed},
		{"UTF-16BE with BOM", "\xFE\xFF", be, mixed},
		{"UTF-16LE", "", le, mixed},
		{"UTF-16BE", "", be, mixed},
		{"UTF-32LE with BOM", "\xFF\xFE\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), mixed},
		{"UTF-32BE with BOM", "\x00\x00\xFE\xFF", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), mixed},
		{"Windows-1252", "", charmap.Windows1252, "“Größe” da configuração – 5 €"},
		{"Shift-JIS", "", japanese.ShiftJIS, "ソースの表示を設定します。"},
		{"EUC-JP", "", japanese.EUCJP, "ファイルを開くことができません"},
		{"GBK", "", simplifiedchinese.GBK, "这是一个配置文件，请不要修改"},
		{"Big5", "", traditionalchinese.Big5, "這是一個設定檔，請不要修改"},
		{"EUC-KR", "", korean.EUCKR, "설정 파일을 열 수 없습니다"},
		{"Windows-1251", "", charmap.Windows1251, "Не удалось открыть файл настроек"},
		{"KOI8-R", "", charmap.KOI8R, "Не удалось открыть файл настроек"},
	}
}

func (f format) save(t testing.TB, text string) []byte {
	t.Helper()
	raw, err := f.encoding.NewEncoder().String(text)
	must(t, err)
	return []byte(f.bom + raw)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, part string) {
	t.Helper()
	if fault.CodeOf(err) != code || !strings.Contains(fault.Explain(err), part) {
		t.Errorf("got %s: %v; want %s with %q", fault.CodeOf(err), err, code, part)
	}
}

func decode(t testing.TB, raw string) *Doc {
	t.Helper()
	d, err := Decode([]byte(raw))
	must(t, err)
	return d
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func TestDecode(t *testing.T) {
	for _, f := range formats() {
		text := "x = 1\r\n# " + f.sentence + "\n"
		if d := decode(t, string(f.save(t, text))); d.Text != text || d.Encoding != f.name {
			t.Errorf("%s: read as %s: %q", f.name, d.Encoding, d.Text)
		}
	}
	late := strings.Repeat("x", sniffSize)
	for _, c := range []struct{ raw, text, encoding string }{
		{"", "", ""},
		{"\x1b[1mbold\x1b[0m\f\x01", "\x1b[1mbold\x1b[0m\f\x01", ""},
		{"# ol\xe9\n", "# olé\n", "Windows-1252"},
		{"op\xe7\xe3o", "opção", "Windows-1252"},
		{"it\x92s", "it’s", "Windows-1252"},
		{"café ol\xe9", "café ol\uFFFD", "UTF-8 with stray bytes"},
		{"日本語\xe6\x97", "日本語\uFFFD\uFFFD", "UTF-8 with stray bytes"},
		{"\xff\xfea\x00\x00\xd8b\x00c", "a\uFFFDb\uFFFD", "UTF-16LE with BOM"},
		{late + "\x00\xe9", late + "\x00é", "Windows-1252"},
	} {
		if d := decode(t, c.raw); d.Text != c.text || d.Encoding != c.encoding {
			t.Errorf("%.40q: read as %s: %.40q", c.raw, d.Encoding, d.Text)
		}
	}
}

func TestBinariesAreRefused(t *testing.T) {
	binaries := []string{"\x00", "a\x00b", "hello\x00world\n", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\x7fELF\x02\x01\x01\x00",
		"\x01\x00\x02\x00\x03\x00", "%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "\xff\xfea\x00\x00\x00b\x00", strings.Repeat("\x00", 64)}
	r := seeded(1)
	for range 200 {
		noise := make([]byte, 300)
		for i := range noise {
			noise[i] = byte(r.Uint32())
		}
		binaries = append(binaries, string(noise))
	}
	for _, raw := range binaries {
		_, err := Decode([]byte(raw))
		wantFault(t, err, fault.BinaryFile, "binary")
		if _, ok := Plain([]byte(raw)); ok {
			t.Errorf("%.20q passed as text", raw)
		}
	}
}

func TestSplice(t *testing.T) {
	d := decode(t, "\xe9a\xe8b")
	got, err := d.Splice([]Splice{{5, 6, "ü\n"}, {2, 3, "3"}, {2, 2, "1"}, {2, 2, "2"}})
	if must(t, err); string(got) != "\xe9123\xe8\xfc\n" {
		t.Errorf("got %q", got)
	}
	for _, bad := range [][]Splice{{{1, 2, ""}}, {{-1, 0, ""}}, {{3, 2, ""}}, {{0, 7, ""}}, {{0, 3, ""}, {2, 5, ""}}} {
		_, err = d.Splice(bad)
		wantFault(t, err, fault.InvalidArgument, "bytes")
	}
	_, err = d.Splice([]Splice{{0, 0, "→"}})
	wantFault(t, err, fault.InvalidArgument, "Windows-1252, cannot hold '→'")
	_, err = d.Splice([]Splice{{0, 0, "\xff"}})
	wantFault(t, err, fault.InvalidArgument, "not valid UTF-8")
	_, err = d.Splice([]Splice{{0, 0, strings.Repeat("x", MaxSize)}})
	wantFault(t, err, fault.TooLarge, "32 MiB")
}

func TestRewrite(t *testing.T) {
	for _, c := range []struct{ name, raw, content, want string }{
		{"mixed endings", "a\r\nb\nc\r\n", "new\na\nB\nmore\nc\n", "new\r\na\r\nB\nmore\nc\r\n"},
		{"CRLF into LF", "a\n", "a\r\nb\r\n", "a\nb\n"},
		{"only CR", "a\rb\r", "a\nx\nb\n", "a\rx\rb\r"},
		{"no ending to follow", "a", "a\r\nb\n", "a\r\nb\n"},
		{"final newline added", "a\r\nb", "a\nb\n", "a\r\nb\r\n"},
		{"final newline dropped", "a\r\nb\r\n", "a\nb", "a\r\nb"},
		{"one BOM", "\uFEFFa\n", "\uFEFFb\n", "\uFEFFb\n"},
		{"emptied", "\uFEFFa\r\n", "", "\uFEFF"},
		{"stray bytes", "é\xff\n1 \xfe 2\n", "top\né\uFFFD\n3 \uFFFD 4\n", "top\né\xff\n3 \xfe 4\n"},
	} {
		got, err := decode(t, c.raw).Rewrite(c.content)
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, format := range formats() {
		f.Add(format.save(f, "a\r\n"+format.sentence), "a\nb")
	}
	f.Fuzz(func(t *testing.T, raw []byte, content string) {
		d, err := Decode(raw)
		if err != nil {
			return
		}
		if !utf8.ValidString(d.Text) {
			t.Fatalf("invalid text %q", d.Text)
		}
		if same, err := d.Rewrite(d.Text); err != nil || !bytes.Equal(same, raw) {
			t.Fatalf("writing back the same text gave %q, %v", same, err)
		}
		got, err := d.Rewrite(content)
		noEndings := strings.NewReplacer("\r", "", "\n", "").Replace
		if err == nil && d.Encoding == "" && noEndings(string(got)) != noEndings(content) {
			t.Fatalf("wrote %q", got)
		}
	})
}
