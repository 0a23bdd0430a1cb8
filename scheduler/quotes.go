package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// A site's quote is what a typical task would pay there, and ranks it among the sites.
// Asking the model for every quote in every pass would be most of a small round's work,
// so quotes are kept, from round to round, while the site and the typical task stay
// much the same. They only order the search: arcs are always priced afresh.

// quote is the cost of placing a typical task and of its first slot, together.
type quote struct{ total, base int32 }

// unquoted marks a site that has changed since it was quoted.
var unquoted = quote{total: -1}

// quoteDrift is the factor by which the typical task may change before all sites are
// quoted again.
const quoteDrift = 2

// reviewQuotes drops all quotes if they were made for too different a task. An exact
// round allows no difference, since it relies on the order to stop its search.
func (e *Engine) reviewQuotes() {
	k, drift := &e.market, float64(quoteDrift)
	if e.exact {
		drift = 1
	}
	if !slices.ContainsFunc(k.quoted, func(was *profile) bool {
		now := e.profileFor(was.uses)
		return !now.empty && (e.exact && !sameWork(&now.typical, &was.typical) ||
			!slices.EqualFunc(now.typical.Request, was.typical.Request, func(a, b float64) bool { return a <= drift*b && b <= drift*a }))
	}) {
		return
	}
	k.quoted = k.quoted[:0]
	for i := range e.sites.briefs {
		e.sites.briefs[i].quote = unquoted
	}
}

// quoteFor prices a site for the task that the other quotes of its kind were made for.
func (e *Engine) quoteFor(s *site, now *profile) quote {
	k := &e.market
	i := slices.IndexFunc(k.quoted, func(p *profile) bool { return p.uses == now.uses })
	if i < 0 {
		i, k.quoted = len(k.quoted), append(k.quoted, now)
	}
	typical := &k.quoted[i].typical
	view := &s.view
	if e.prices.choosy() && !e.exact {
		// Nobody is typical in what neighbours they like, so those must not order the sites.
		k.alone, k.alone.Mix = s.view, costmodel.Mix{}
		view = &k.alone
	}
	base := e.prices.place(typical, view)
	return quote{int32(base + e.prices.load(&s.view, typical, 1)), int32(base)}
}
