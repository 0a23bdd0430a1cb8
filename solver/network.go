package solver

const (
	// scale multiplies every cost, so that ε can fall below one unit of cost.
	scale     = 1 << scaleBits
	scaleBits = 3
	// priceLimit bounds the magnitude of every price. A reduced cost, and the
	// sum of them along a path, then stays below infinity.
	priceLimit = 1 << 60
	infinity   = 1 << 62
	// nowhere is the slot of a half that the network does not hold.
	nowhere = -1
)

// halfID names one direction of an arc for as long as the arc lives. Plain arc
// a has 2a forward and 2a+1 backward; rising arc r has the complements of 2r
// and 2r+1. Either way, id^1 is the twin.
type halfID int32

func (id halfID) rising() bool { return id < 0 }

// half is an arc of the residual network.
type half struct {
	cost int64
	head int32
	id   halfID
	room int32 // how much more it can carry at this cost
	back int32 // the twin's room, so that backward scans stay in one block
}

// node owns the block arcs[first:end] of the halves that leave it. Those with
// room come first, in arcs[first:open], so forward scans skip nothing.
type node struct {
	first, open, end int32
	current          int32 // where the last scan for an admissible half stopped
	excess           int64
	// A scan reads only the price of each head, and so fetches what the next step needs.
	price int64
}

// network is the residual network of a pseudoflow, with its prices.
type network struct {
	arcs   []half
	nodes  []node
	limit  []int32 // by node: how far its block may grow in place
	slots  []int32 // by the id of a plain half: its index in arcs
	ramps  []ramp  // by rising arc
	steps  []step  // backing store of the ramps
	halves int     // how many the blocks hold; removed arcs keep their ids but have none
	cost   wide    // of the pseudoflow, scaled
}

// slot points to where the index of a half is kept.
func (n *network) slot(id halfID) *int32 {
	if id.rising() {
		return &n.ramps[^id>>1].slot[^id&1]
	}
	return &n.slots[id]
}

// backCost returns the cost of the twin of h.
func (n *network) backCost(h *half) int64 {
	if h.id.rising() {
		return n.ramps[^h.id>>1].cost[h.id&1]
	}
	return -h.cost
}

// push sends amount, from 1 to its room, along the half in slot i, which leaves
// u. It may reorder the blocks at both ends, but no half with room moves to a
// slot before i in the block of u, or moves at all in the other block.
func (n *network) push(u, i, amount int32) {
	h := &n.arcs[i]
	j := *n.slot(h.id ^ 1)
	twin := &n.arcs[j]
	from, to := &n.nodes[u], &n.nodes[h.head]
	from.excess -= int64(amount)
	to.excess += int64(amount)
	n.cost.addProduct(h.cost, int64(amount))
	if h.id.rising() {
		n.climb(h, twin, amount)
	} else {
		h.room -= amount
		h.back += amount
		twin.room, twin.back = h.back, h.room
	}
	if j >= to.open {
		n.swap(j, to.open)
		to.open++
	}
	if h.room == 0 {
		from.open--
		n.swap(i, from.open)
	}
}

// move sends amount along the half named id, through as many steps as that takes.
func (n *network) move(id halfID, amount int32) {
	for amount > 0 {
		i := *n.slot(id)
		part := min(amount, n.arcs[i].room)
		n.push(n.tail(id), i, part)
		amount -= part
	}
}

// tail returns the node that the half named id leaves.
func (n *network) tail(id halfID) int32 { return n.arcs[*n.slot(id ^ 1)].head }

func (n *network) swap(i, j int32) {
	if i == j {
		return
	}
	a, b := &n.arcs[i], &n.arcs[j]
	*a, *b = *b, *a
	*n.slot(a.id), *n.slot(b.id) = i, j
}

// put stores h in slot i.
func (n *network) put(i int32, h half) {
	n.arcs[i] = h
	*n.slot(h.id) = i
}

// insert adds h to the block of u.
func (n *network) insert(u int32, h half) {
	nu := &n.nodes[u]
	if nu.end == n.limit[u] {
		n.relocate(u)
	}
	n.put(nu.end, h)
	if h.room > 0 {
		n.swap(nu.end, nu.open)
		nu.open++
	}
	nu.end++
	n.halves++
}

// remove takes the half named id out of the block of u.
func (n *network) remove(u int32, id halfID) {
	nu, slot := &n.nodes[u], n.slot(id)
	if *slot < nu.open {
		nu.open--
		n.swap(*slot, nu.open)
	}
	nu.end--
	n.halves--
	n.swap(*slot, nu.end)
	*slot = nowhere
}

// relocate moves the block of u to the end of arcs, with room to grow. Blocks
// grow geometrically, so the holes they leave stay in proportion.
func (n *network) relocate(u int32) {
	nu := &n.nodes[u]
	first, size := int32(len(n.arcs)), nu.end-nu.first
	n.limit[u] = first + size + size/2 + 4
	n.arcs = extend(n.arcs, int(n.limit[u]))
	for i, h := range n.arcs[nu.first:nu.end] {
		n.put(first+int32(i), h)
	}
	nu.first, nu.open, nu.end, nu.current = first, first+nu.open-nu.first, first+size, first
}
