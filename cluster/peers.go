package cluster

import (
	"cmp"
	"slices"
	"strconv"
)

// peerRules is a spec's [Peers], and its gang's topology, in terms of tallies. Classes that
// differ in other ways share one.
type peerRules struct {
	ties    []Tie
	enrols  []*Tally // those that count its tasks whatever their labels
	held    []*Tally
	source  Peers
	id      string
	serial  int64
	classes int
}

// The kinds of tally, for their identities.
const (
	apartTally = iota
	withTally
	preferredTally
	spreadTally
	softSpreadTally
	portTally
	gangTally
)

func (p *Peers) empty() bool {
	return len(p.With)+len(p.Apart)+len(p.Preferred)+len(p.Spread)+len(p.Ports) == 0
}

// peerRulesOf finds or makes the rules for a spec, or returns nil if it has none. Making
// them may move other tasks to other classes. The caller has a class hold them.
func (c *Cluster) peerRulesOf(spec *TaskSpec, gang *Gang) *peerRules {
	together := gang != nil && gang.topology != ""
	if spec.Peers.empty() && !together {
		return nil
	}
	id := spec.Peers.id().text(spec.Namespace)
	if len(spec.Peers.Spread) > 0 {
		id = append(id, constraintsOf(spec).id()...)
	}
	if together {
		id = id.number(gang.serial).text(gang.topology)
	}
	if p := c.peerRules[string(id)]; p != nil {
		return p
	}
	c.serials++
	p := &peerRules{id: string(id), serial: c.serials, source: spec.Peers.clone()}
	c.peerRules[p.id] = p
	c.tieTerms(p, spec.Namespace)
	for i := range spec.Peers.Spread {
		c.tieSpread(p, spec, &spec.Peers.Spread[i])
	}
	for _, port := range spec.Peers.Ports {
		c.tiePort(p, port)
	}
	if together {
		t := p.hold(c.tallyFor(newIdentity().number(gangTally).number(gang.serial), gang.topology, func(t *Tally) {
			t.ordered, t.liveOnly = true, true
		}))
		p.enrols, p.ties = append(p.enrols, t), append(p.ties, Tie{Kind: Together, Tally: t})
	}
	return p
}

func (c *Cluster) releasePeerRules(p *peerRules) {
	if p == nil {
		return
	}
	if p.classes--; p.classes == 0 {
		for _, t := range p.held {
			c.releaseTally(t)
		}
		delete(c.peerRules, p.id)
	}
}

func (p *peerRules) hold(t *Tally) *Tally {
	p.held = append(p.held, t)
	return t
}

func (c *Cluster) tieTerms(p *peerRules, namespace string) {
	// mirrored returns the tally for a term that binds both ways, and enrols in its mirror.
	mirrored := func(kind int64, term *PeerTerm, weight int32) *Tally {
		s := selection{clauseOf(term, namespace)}
		t := p.hold(c.tallyFor(s.id().number(kind).number(int64(weight)), term.TopologyKey, func(t *Tally) {
			t.selection, t.mirror, t.weight = s.compiled(), c.newTally(t.topology), weight
		}))
		p.enrols = append(p.enrols, t.mirror)
		return t
	}
	for i := range p.source.Apart {
		p.ties = append(p.ties, Tie{Kind: Apart, Tally: mirrored(apartTally, &p.source.Apart[i], 0)})
	}
	for _, preference := range p.source.Preferred {
		if weight := preference.Weight; weight != 0 {
			p.ties = append(p.ties, Tie{Kind: Preferred, Tally: mirrored(preferredTally, &preference.Term, weight), Weight: weight})
		}
	}
	var all selection
	for i := range p.source.With {
		all = append(all, clauseOf(&p.source.With[i], namespace))
	}
	for i, term := range p.source.With {
		mirrored(preferredTally, &p.source.With[i], 1)
		p.ties = append(p.ties, Tie{Kind: With, Tally: p.hold(c.tallyFor(all.id().number(withTally), term.TopologyKey, func(t *Tally) {
			t.selection, t.ordered = all.compiled(), true
		}))})
	}
}

func (c *Cluster) tieSpread(p *peerRules, spec *TaskSpec, spread *Spread) {
	eligible := constraints{tolerations: []Toleration{{Match: AnyValue}}}
	if !spread.IgnoreAffinity {
		eligible.selector, eligible.affinity = slices.Clone(spec.Selector), spec.Affinity
	}
	if spread.HonorTaints {
		eligible.tolerations = spec.Tolerations
	}
	tie, kind := Tie{Kind: SoftSpread, Skew: spread.MaxSkew}, int64(softSpreadTally)
	if !spread.Soft {
		tie.Kind, tie.MinDomains, kind = HardSpread, spread.MinDomains, spreadTally
		for _, other := range spec.Peers.Spread {
			if !other.Soft && other.TopologyKey != "" {
				eligible.selector = append(eligible.selector, Requirement{Key: other.TopologyKey, Operator: Exists})
			}
		}
	}
	s, filter := selection{clauseOf(&PeerTerm{Selector: spread.Selector}, spec.Namespace)}, string(eligible.id())
	tie.Tally = p.hold(c.tallyFor(s.id().number(kind).text(filter), spread.TopologyKey, func(t *Tally) {
		t.selection, t.filter = s.compiled(), c.holdRules(&eligible, filter)
		t.ordered, t.liveOnly = !spread.Soft, true
	}))
	p.ties = append(p.ties, tie)
}

// tiePort keeps three kinds of tally for a port: of those that take it on any address, on
// all addresses, and on each single one.
func (c *Cluster) tiePort(p *peerRules, port Port) {
	const anywhere, everywhere, single = 0, 1, 2
	name := strconv.Itoa(int(port.Number)) + "/" + cmp.Or(port.Protocol, "TCP")
	tally := func(scope int64, address string) *Tally {
		return p.hold(c.tallyFor(newIdentity().number(portTally).text(name).number(scope).text(address), "", func(*Tally) {}))
	}
	some, all := tally(anywhere, ""), tally(everywhere, "")
	if port.Address == "" || port.Address == "0.0.0.0" {
		p.enrols, p.ties = append(p.enrols, some, all), append(p.ties, Tie{Kind: PortTaken, Tally: some})
		return
	}
	one := tally(single, port.Address)
	p.enrols, p.ties = append(p.enrols, some, one), append(p.ties, Tie{Kind: PortTaken, Tally: all}, Tie{Kind: PortTaken, Tally: one})
}

func (p *Peers) clone() Peers {
	out := Peers{slices.Clone(p.With), slices.Clone(p.Apart), slices.Clone(p.Preferred), slices.Clone(p.Spread), slices.Clone(p.Ports)}
	detach := func(t *PeerTerm) { t.Selector, t.Namespaces = Term(t.Selector).clone(), slices.Clone(t.Namespaces) }
	for i := range out.With {
		detach(&out.With[i])
	}
	for i := range out.Apart {
		detach(&out.Apart[i])
	}
	for i := range out.Preferred {
		detach(&out.Preferred[i].Term)
	}
	for i, s := range out.Spread {
		out.Spread[i].Selector = Term(s.Selector).clone()
	}
	return out
}
