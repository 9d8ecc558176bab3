package policy

import (
	"slices"
	"strings"
)

// The parameters of cmdlets, in lower case. Each may be cut short.
const (
	whatIf          = "-wh[atif] -wi"
	recurse         = "-r[ecurse]"
	pathParameters  = "-pa[th] -l[iteralpath] -lp -pspath -filep[ath]"
	includeFilters  = "-inc[lude] -filt[er]"
	excludeFilters  = "-ex[clude]"
	destination     = "-des[tination]"
	programArgs     = "-ar[gumentlist] -args"
	valuedByCmdlets = pathParameters + " " + includeFilters + " " + excludeFilters + " " + destination + " " + programArgs +
		" -erro[raction] -errorv[ariable] -ea -ev -warninga[ction] -wa -outv[ariable] -ov -en[coding] -va[lue] -inp[utobject]" +
		" -dep[th] -at[tributes] -it[emtype] -type -st[ream] -wo[rkingdirectory] -windowstyle"
)

// parseCmdlet reads the arguments of a cmdlet. A value or an operand may be an array.
func parseCmdlet(args []string) (o options) {
	for i := 0; i < len(args); i++ {
		if !isFlag(args[i]) {
			o.operands = append(o.operands, args[i])
			continue
		}
		name, value, _ := strings.Cut(args[i], ":")
		f := flag{name: strings.ToLower(name), value: value}
		if value == "" && f.is(valuedByCmdlets) {
			i++
			f.value = item(args, i)
		}
		if !strings.EqualFold(value, "false") {
			o.flags = append(o.flags, f)
		}
	}
	return o
}

// bind returns the items that a cmdlet got for a parameter, by name or else as its first operand, and the other operands.
func (o options) bind(parameter string) (items []string, rest options) {
	items = o.values(parameter)
	if items == nil && len(o.operands) > 0 {
		items, o.operands = o.operands[:1], o.operands[1:]
	}
	return splitEach(items, listSeparator), o
}

// filter returns what a cmdlet's -Include, -Filter and -Exclude say.
func (o options) filter() filter {
	return filter{include: splitEach(o.values(includeFilters), listSeparator), exclude: splitEach(o.values(excludeFilters), listSeparator)}
}

// splitEach returns the parts of all the texts, without the empty ones.
func splitEach(texts []string, separator string) (parts []string) {
	for _, text := range texts {
		parts = append(parts, strings.Split(text, separator)...)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
