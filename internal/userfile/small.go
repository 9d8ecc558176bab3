package userfile

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ReadSmall returns the bytes of a regular file of at most so many mebibytes, and never waits on a FIFO.
func ReadSmall(path string, mebibytes int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().Type()&^os.ModeIrregular != 0: // Windows marks cloud files as irregular
		return nil, errors.New("it is not a regular file")
	case info.Size() > mebibytes<<20:
		return nil, fmt.Errorf("it is over %d MiB", mebibytes)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, mebibytes<<20))
}
