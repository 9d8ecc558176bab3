package picture

import (
	"bytes"
	"testing"
)

func FuzzHeaders(f *testing.F) {
	f.Add([]byte("\xff\xd8\xff\xe0\x00\x04ab\xff\xe1\x00\x09Exif\x00ab"))
	f.Add([]byte("GIF89a\x41\x1f\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"))
	f.Add([]byte("RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x41\x1f\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if segment := exifOf(bytes.NewReader(data)); !bytes.Contains(data, segment) {
			t.Errorf("%q is not in %q", segment, data)
		}
		for _, mimeType := range []string{"image/png", "image/jpeg", "image/gif", "image/webp"} {
			got, err := Fit(bytes.NewReader(data), int64(len(data)), mimeType)
			scaled := got.Size.X > 0
			if err == nil && (len(got.Data) > MaxBytes || max(got.Size.X, got.Size.Y) > MaxSide || !scaled && !bytes.Equal(got.Data, data)) {
				t.Errorf("as %s, %q gives %v in %d bytes", mimeType, data, got.Size, len(got.Data))
			}
		}
	})
}
