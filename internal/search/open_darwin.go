package search

import "golang.org/x/sys/unix"

// openBeneath opens a clean relative path in one system call, following no link.
func openBeneath(dir int, name string) (int, error) {
	return unix.Openat(dir, name, openFlags|unix.O_NOFOLLOW_ANY, 0)
}
