// Package tools holds the tool catalogue and the one pipeline that every call takes.
package tools
