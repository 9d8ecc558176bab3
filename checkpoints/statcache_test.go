package checkpoints

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
)

func FuzzStatCache(f *testing.F) {
	f.Add(make([]byte, 120))
	f.Add([]byte("cut"))
	f.Fuzz(func(t *testing.T, records []byte) {
		file := binary.BigEndian.AppendUint32(records[:len(records):len(records)], crc32.ChecksumIEEE(records))
		if cache := decodeStatCache(file); (cache != nil) != (len(records)%60 == 0) {
			t.Errorf("%d bytes gave %d records", len(records), len(cache))
		}
		if file[0]++; decodeStatCache(file) != nil {
			t.Error("a damaged cache was taken")
		}
	})
}
