package relevance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// example is the signals of the files or passages that matched a goal; the first few are those that were changed.
type example struct {
	choices [][]float32
	changed int
}

func (e *example) add(values []float32, changed bool) {
	if changed {
		e.choices = slices.Insert(e.choices, 0, slices.Clone(values))
		e.changed++
	} else {
		e.choices = append(e.choices, slices.Clone(values))
	}
}

// BenchmarkFit prints the weights under which the changed files are likeliest. Some
// signals depend on a first ranking, so run it again after pasting them in.
func BenchmarkFit(b *testing.B) {
	var examples []example
	for _, repo := range repoList(b) {
		replay(b, repo, func(files Files, tasks []task) {
			c, err := new(Index).refresh(b.Context(), files, userGit())
			if err != nil {
				b.Fatal(err)
			}
			for _, t := range tasks {
				var e example
				list := c.rank(parseGoal(t.goal), func(*document) bool { return true })
				for _, f := range best(list, 150, c.ofKind(source)) {
					e.add(f.signals[:], slices.Contains(t.changed, c.docs[f.file].path))
				}
				examples = append(examples, e)
			}
		})
	}
	fmt.Printf("\n%.2f\n", fit(examples, weights[:], 0.001))
}

// fit improves on the weights to start with. Decay draws each towards 0.
func fit(examples []example, start []float32, decay float64) []float32 {
	examples = slices.DeleteFunc(examples, func(e example) bool { return e.changed == 0 })
	fitted, random := slices.Clone(start), rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		for _, i := range random.Perm(len(examples)) {
			examples[i].learn(fitted, 0.1/float64(1+round), decay)
		}
	}
	return fitted
}

// learn takes one step up the gradient of the chance that a softmax picks a changed one.
func (e example) learn(w []float32, rate, decay float64) {
	odds := make([]float64, len(e.choices))
	var all, changed float64
	for i := range e.choices {
		odds[i] = math.Exp(dot(e.choices[i], w))
		all, changed = all+odds[i], changed+odds[i]*oneIf(i < e.changed)
	}
	for i := range e.choices {
		step := float32(rate * odds[i] * (oneIf(i < e.changed)/changed - 1/all))
		for signal, value := range e.choices[i] {
			w[signal] += step * value
		}
	}
	for signal := range w {
		w[signal] *= float32(1 - rate*decay)
	}
}
