package tools

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"
)

// parts are what optional features keep for the life of the service. Each is made on first use.
type parts struct {
	byType  sync.Map // of reflect.Type to func() (*T, error)
	mu      sync.Mutex
	closers []io.Closer
}

// part returns the service's one T. If *T is an io.Closer, it is closed with the service.
func part[T any](s *Service, create func() (*T, error)) (*T, error) {
	get, _ := s.parts.byType.LoadOrStore(reflect.TypeFor[T](), sync.OnceValues(func() (*T, error) {
		made, err := create()
		if closer, ok := any(made).(io.Closer); ok && made != nil && err == nil {
			s.parts.mu.Lock()
			defer s.parts.mu.Unlock()
			s.parts.closers = append(s.parts.closers, closer)
		}
		return made, err
	}))
	return get.(func() (*T, error))()
}

func (p *parts) close() (err error) {
	p.mu.Lock()
	closers := p.closers
	p.closers = nil
	p.mu.Unlock()
	for _, closer := range slices.Backward(closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}
