//go:build !linux && !darwin

package search

func (o opener) open(name string, _ int64) (file, error) { return o.openSlowly(name) }
