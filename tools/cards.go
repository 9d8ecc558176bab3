package tools

func cardTools() []tool { return nil }

// cardMeta returns a tool's _meta, which attaches its card.
func (s *Service) cardMeta(tool) map[string]any { return nil }

// Resources lists the cards that tools refer to.
func (s *Service) Resources() []Resource { return nil }

// addCard gives a result the data that its card shows.
func (r *request) addCard(*Result, reply) {}
