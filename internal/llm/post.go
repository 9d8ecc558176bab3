package llm

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/redact"
)

const (
	maxAttempts = 6
	// A server that is not there at all is given fewer.
	maxDials    = 3
	longestWait = 2 * time.Minute
	maxReply    = 32 << 20
	// These are how long one reply may take.
	replyLimit  = 10 * time.Minute
	streamLimit = time.Hour
)

// post sends a request until it is answered, or fails in a way that waiting will not mend.
func (c *Client) post(ctx context.Context, to route, payload object) ([]byte, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	limit := replyLimit
	if payload["stream"] == true {
		limit = streamLimit
	}
	for attempt := 1; ; attempt++ {
		reply, err := c.send(ctx, to, body, limit)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		delay := time.Second << (attempt - 1)
		delay -= rand.N(delay / 4)
		why := "The connection failed"
		var refusal *rejection
		if errors.As(err, &refusal) {
			if !refusal.temporary() || attempt == maxAttempts || refusal.retryAfter > longestWait {
				return nil, err
			}
			why = fmt.Sprintf("%s answered %d", to.url.Host, refusal.status)
			if refusal.retryAfter >= 0 {
				delay = refusal.retryAfter
			}
		} else if attempt >= attemptsFor(err) {
			return nil, fault.New(fault.IO, "no answer from %s: %s", to.url.Host, c.excerpt(err.Error())).
				Hint("Check the network and the base URL, and that a local server is running.")
		}
		c.notify(fmt.Sprintf("%s; trying again in %s.", why, delay.Round(100*time.Millisecond)))
		if err := c.wait(ctx, delay); err != nil {
			return nil, err
		}
	}
}

func attemptsFor(err error) int {
	var certificate *tls.CertificateVerificationError
	var network *net.OpError
	switch {
	case errors.As(err, &certificate), errors.Is(err, http.ErrSchemeMismatch), fault.CodeOf(err) == fault.TooLarge:
		return 1
	case errors.As(err, &network) && network.Op == "dial", errors.Is(err, context.DeadlineExceeded):
		return maxDials
	}
	return maxAttempts
}

func (c *Client) send(ctx context.Context, to route, body []byte, limit time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, redact.WithoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "agentic")
	header, value := "Authorization", "Bearer "+c.key
	if to.path == messagesPath {
		header, value = "X-Api-Key", c.key
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if c.key != "" {
		request.Header.Set(header, value)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, redact.WithoutURL(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case response.StatusCode/100 != 2, isError(reply):
		return nil, c.rejected(response, reply)
	case len(reply) > maxReply:
		return nil, fault.New(fault.TooLarge, "the reply is over %d MiB", maxReply>>20)
	case err == nil && to.path == messagesPath && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		return c.joinStream(reply)
	}
	return reply, err
}

// retryAfter returns how long the server asks us to wait, or -1.
func retryAfter(header http.Header) time.Duration {
	const most = float64(1000 * time.Hour)
	if number, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && number >= 0 {
		return time.Duration(min(number*float64(time.Millisecond), most))
	}
	if number, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && number >= 0 {
		return time.Duration(min(number*float64(time.Second), most))
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return -1
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
