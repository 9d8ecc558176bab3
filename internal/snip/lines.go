package snip

import (
	"bufio"
	"io"
	"iter"
)

// LineStarts yields at most size bytes of each line, without its ending, until reading fails. The rest of a
// longer line is dropped, so that a program's log is always drained. The bytes are valid until the next line.
func LineStarts(from io.Reader, size int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		in := bufio.NewReaderSize(from, size)
		continued := false
		for {
			line, more, err := in.ReadLine()
			if err != nil {
				return
			}
			if !continued && !yield(line) {
				return
			}
			continued = more
		}
	}
}
