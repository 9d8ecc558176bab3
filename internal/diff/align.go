package diff

import (
	"slices"
	"sort"
)

const (
	unpaired = -1

	// An exact search costs about its depth per line, so the depth is this
	// budget over the number of lines, within the two bounds.
	searchBudget       = 1 << 27
	minDepth, maxDepth = 16, 1024

	// maxSplits bounds how often one line is counted in the hunt for unique ones.
	maxSplits = 4
)

// aligner finds a long common subsequence of a and b. It is written here because
// go-diff can only be bounded by a deadline, which makes results vary with load.
type aligner struct {
	a, b  []int32
	pair  []int32 // for each index of a, the equal index of b
	depth int

	// Scratch space, so that many small boxes cost no more than one large one.
	trace  []int32
	counts []seen
}

// seen is how often a line occurs on each side of a box, and where last in b.
type seen struct{ inA, inB, y int32 }

// box is the part a[x0:x1], b[y0:y1] of the problem.
type box struct{ x0, x1, y0, y1 int }

type point struct{ x, y int }

// align returns for each element of a its partner in b, or unpaired.
func align(a, b []int32) []int32 {
	s := aligner{a: a, b: b, pair: slices.Repeat([]int32{unpaired}, len(a))}
	s.depth = min(max(searchBudget/(len(a)+len(b)+1), minDepth), maxDepth)
	s.solve(box{0, len(a), 0, len(b)}, maxSplits)
	return s.pair
}

// solve is exact where the differences are few. Otherwise it splits at unique
// lines, and without those it follows the most promising path a stretch at a time.
func (s *aligner) solve(r box, splits int) {
	for r.x0 < r.x1 && r.y0 < r.y1 {
		d, k, done := s.search(r)
		if !done && splits > 0 {
			if anchors := s.anchors(r); len(anchors) > 0 {
				for _, p := range anchors {
					s.solve(box{r.x0, p.x, r.y0, p.y}, splits-1)
					s.pair[p.x] = int32(p.y)
					r.x0, r.y0 = p.x+1, p.y+1
				}
				splits--
				continue
			}
			splits = 0
		}
		end := s.follow(r, d, k)
		r.x0, r.y0 = r.x0+end.x, r.y0+end.y
	}
}

// reach is the furthest x on diagonal k = x-y after d edits, or -1.
func (s *aligner) reach(d, k int) int {
	if k < -d || k > d {
		return -1
	}
	return int(s.trace[d*(d+1)/2+(k+d)/2])
}

// enter returns where edit d best arrives on diagonal k of an n by m box (-1 if
// it cannot), and the diagonal it comes from.
func (s *aligner) enter(d, k, n, m int) (x, from int) {
	if d == 0 {
		return 0, 0
	}
	x = -1
	if down := s.reach(d-1, k+1); down >= 0 && down-k <= m {
		x, from = down, k+1
	}
	if right := s.reach(d-1, k-1); right >= 0 && right < n && right >= x {
		x, from = right+1, k-1
	}
	return x, from
}

// search is Myers's greedy algorithm, given up at s.depth edits. It returns the
// edit count and diagonal of the path that came furthest.
func (s *aligner) search(r box) (edits, diagonal int, done bool) {
	a, b := s.a[r.x0:r.x1], s.b[r.y0:r.y1]
	n, m := len(a), len(b)
	s.trace = s.trace[:0]
	for d := 0; d <= s.depth; d++ {
		for k := -d; k <= d; k += 2 {
			x, _ := s.enter(d, k, n, m)
			for x >= 0 && x < n && x-k < m && a[x] == b[x-k] {
				x++
			}
			s.trace = append(s.trace, int32(x))
			if x == n && x-k == m {
				return d, k, true
			}
		}
	}
	best := -1
	for k := -s.depth; k <= s.depth; k += 2 {
		if x := s.reach(s.depth, k); x >= 0 && 2*x-k > best {
			best, diagonal = 2*x-k, k
		}
	}
	return s.depth, diagonal, false
}

// follow pairs the equal elements on a path of the last search and returns its end.
func (s *aligner) follow(r box, d, k int) point {
	end := point{s.reach(d, k), s.reach(d, k) - k}
	for ; d >= 0; d-- {
		x, from := s.enter(d, k, r.x1-r.x0, r.y1-r.y0)
		for stop := s.reach(d, k); x < stop; x++ {
			s.pair[r.x0+x] = int32(r.y0 + x - k)
		}
		k = from
	}
	return end
}

// anchors returns the longest ordered chain of lines that occur once on each
// side. One without an equal neighbour is likely chance, and is left out.
func (s *aligner) anchors(r box) []point {
	if s.counts == nil {
		s.counts = make([]seen, max(slices.Max(s.a), slices.Max(s.b))+1)
	}
	counts := s.counts
	for _, id := range s.a[r.x0:r.x1] {
		counts[id] = seen{}
	}
	for _, id := range s.a[r.x0:r.x1] {
		counts[id].inA++
	}
	for y := r.y0; y < r.y1; y++ {
		counts[s.b[y]].inB++
		counts[s.b[y]].y = int32(y)
	}
	var unique []point
	for x := r.x0; x < r.x1; x++ {
		c := counts[s.a[x]]
		if y := int(c.y); c.inA == 1 && c.inB == 1 && (s.equal(x-1, y-1) || s.equal(x+1, y+1)) {
			unique = append(unique, point{x, y})
		}
	}
	return longestChain(unique)
}

func (s *aligner) equal(x, y int) bool {
	return x >= 0 && y >= 0 && x < len(s.a) && y < len(s.b) && s.a[x] == s.b[y]
}

// longestChain returns the longest subsequence of points in which y rises.
func longestChain(points []point) []point {
	var tails []int
	previous := make([]int, len(points))
	for i, p := range points {
		n := sort.Search(len(tails), func(t int) bool { return points[tails[t]].y > p.y })
		if n > 0 {
			previous[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	if len(tails) == 0 {
		return nil
	}
	chain := make([]point, len(tails))
	for n, i := len(tails)-1, tails[len(tails)-1]; n >= 0; n, i = n-1, previous[i] {
		chain[n] = points[i]
	}
	return chain
}
