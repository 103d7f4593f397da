#include "compare/run/hazards.h"

#include "base/text.h"
#include "compare/pairs/comparison.h"
#include "compare/run/fault_line.h"

enum { MOST_NOTES = 8 };

static const char *const kind_names[HAZARD_KINDS] = {
	[HAZARD_SHARED_RACE] = "a race on shared memory",
	[HAZARD_GLOBAL_RACE] = "a race on global memory",
	[HAZARD_IN_FLIGHT] = "a missing wait for an asynchronous operation",
	[HAZARD_MASK] = "a wrong mask of lanes",
	[HAZARD_ABSENT_LANE] = "a shuffle from an absent lane",
	[HAZARD_UNWRITTEN_SHARED] = "a read of shared memory that nothing wrote",
	[HAZARD_UNWRITTEN_PRIVATE] = "a read of a register or of local memory that nothing wrote",
};

static const char *name_of(const struct run_hazard *hazard)
{
	return kind_names[hazard->found.kind];
}

void hazards_keep(struct run_pair *run, enum side side)
{
	run->hazards.sides[side] = fault_line_hazards(&run->sides[side], &run->arena);
	run->hazards.are_cut[side] = run->sides[side].hazards_are_cut;
}

static const struct op *op_of(const struct run_pair *run, enum side side,
			      const struct run_hazard *hazard)
{
	return &run->pair->pairing.sides[side]->ops[hazard->op];
}

/* A launch that has no partner may have taken over any other's work. */
static bool are_in_one_launch(const struct run_pair *run,
			      const struct run_hazard *const pair[SIDES])
{
	const struct pairing *pairing = &run->pair->pairing;

	return pairing->ops[HEAD][pair[HEAD]->op] == pair[BASE]->op ||
	       pairing->ops[HEAD][pair[HEAD]->op] == UNPAIRED ||
	       pairing->ops[BASE][pair[BASE]->op] == UNPAIRED ||
	       text_equal(op_of(run, BASE, pair[BASE])->kernel->name,
			  op_of(run, HEAD, pair[HEAD])->kernel->name);
}

static bool same_text(const struct source_place *a, const struct source_place *b)
{
	return a->text && b->text && text_equal(a->text, b->text);
}

static bool are_same(const struct run_pair *run, const struct run_hazard *const pair[SIDES])
{
	const struct source_place *a = pair[BASE]->places, *b = pair[HEAD]->places;

	if (digest_equal(&op_of(run, BASE, pair[BASE])->kernel->identity,
			 &op_of(run, HEAD, pair[HEAD])->kernel->identity) &&
	    memcmp(pair[BASE]->found.ptx_lines, pair[HEAD]->found.ptx_lines,
		   sizeof pair[BASE]->found.ptx_lines) == 0)
		return true;
	/* An undefined value is one fault, wherever it is used. */
	if (pair[BASE]->found.kind >= HAZARD_MASK)
		return same_text(a, b);
	return (same_text(a, b) && same_text(a + 1, b + 1)) ||
	       (same_text(a, b + 1) && same_text(a + 1, b));
}

/* An edit of one of its lines, or of both while it concerns the same memory, does not make it new.
 */
static bool are_similar(const struct run_hazard *const pair[SIDES])
{
	for (int i = 0; i < 4; i++)
		if (same_text(&pair[BASE]->places[i / 2], &pair[HEAD]->places[i % 2]))
			return true;
	return text_equal(pair[BASE]->object, pair[HEAD]->object);
}

static void match(struct run_pair *run)
{
	struct run_hazards *sides = run->hazards.sides;

	for (enum hazard_match level = MATCH_SAME; level > MATCH_NONE; level--) {
		VEC_EACH (head, sides[HEAD]) {
			VEC_EACH (base, sides[BASE]) {
				const struct run_hazard *const pair[SIDES] = { base, head };

				if (base->found.kind != head->found.kind ||
				    !are_in_one_launch(run, pair))
					continue;
				if (level == MATCH_SAME
					    ? are_same(run, pair)
					    : base->match < MATCH_SAME && are_similar(pair)) {
					base->match = MAX_OF(base->match, level);
					head->match = MAX_OF(head->match, level);
				}
			}
		}
	}
}

static bool are_all_matched(const struct run_pair *run)
{
	for (int side = 0; side < SIDES; side++)
		VEC_EACH (hazard, run->hazards.sides[side])
			if (hazard->match != MATCH_SAME)
				return false;
	return true;
}

static bool has_kind(const struct run_pair *run, enum side side, size_t op, uint32_t kind)
{
	VEC_EACH (hazard, run->hazards.sides[side])
		if (hazard->found.kind == kind && (op == UNPAIRED || hazard->op == op))
			return true;
	return false;
}

static bool is_new(const struct run_pair *run, const struct run_hazard *hazard, size_t base_failed)
{
	const struct pairing *pairing = &run->pair->pairing;
	size_t partner = pairing->sides[BASE] ? pairing->ops[HEAD][hazard->op] : UNPAIRED;

	return !hazard->match && (base_failed == UNPAIRED || partner < base_failed) &&
	       !(run->hazards.are_cut[BASE] && has_kind(run, BASE, partner, hazard->found.kind));
}

/* Another of its kind may be the same fault, seen at other instructions. */
static bool is_removed(const struct run_pair *run, const struct run_hazard *hazard)
{
	return run->completed && !hazard->match &&
	       !has_kind(run, HEAD, run->pair->pairing.ops[BASE][hazard->op], hazard->found.kind);
}

bool hazards_judge(struct run_pair *run, const size_t failed[SIDES], struct error *error)
{
	match(run);
	if (!are_all_matched(run)) {
		for (int side = 0; side < SIDES; side++)
			if (!fault_line_place(run, side, failed[side], &run->hazards.sides[side],
					      error))
				return false;
		match(run);
	}
	uint32_t kinds = 0;

	for (int side = 0; side < SIDES; side++)
		VEC_EACH (hazard, run->hazards.sides[side])
			kinds |= 1u << hazard->found.kind;
	run->sides[BASE].tolerated = run->sides[HEAD].tolerated = kinds;
	VEC_EACH (hazard, run->hazards.sides[HEAD]) {
		if (!is_new(run, hazard, failed[BASE]))
			continue;
		run->end = RUN_PAIR_BROKEN;
		run->reason = REASON_FAULT;
		run->op = hazard->op;
		run->place = hazard->places[0];
		run->hazards.is_new = true;
		run->message =
			arena_printf(&run->arena, "launch %zu (%s): %s%s", hazard->op + 1,
				     op_label(op_of(run, HEAD, hazard)), hazard->found.message,
				     fault_line_words(hazard, &run->arena));
		break;
	}
	return true;
}

bool hazards_fixed_by(const struct run_pair *run, size_t op)
{
	VEC_EACH (hazard, run->hazards.sides[BASE]) {
		size_t partner = run->pair->pairing.ops[BASE][hazard->op];

		if (is_removed(run, hazard) && (partner == UNPAIRED || partner <= op))
			return true;
	}
	return false;
}

/* Many schedules launch one kernel, and a generator may give hundreds of kernels one fault. */
static void note_once(struct comparison *comparison, bool warning, const char *text)
{
	VEC_EACH (note, comparison->outcome->notes)
		if (text_equal(note->text, text))
			return;
	if (++comparison->hazard_notes <= MOST_NOTES)
		outcome_note(comparison->outcome, warning, "%s", text);
	else if (comparison->hazard_notes == MOST_NOTES + 1)
		outcome_note(comparison->outcome, true,
			     "Base has faults in further kernels, which are not listed.");
}

/* Source lines come last, since they end in their own punctuation. */
static const char *sentence_of_lines(const struct run_hazard *hazard, struct arena *arena)
{
	const char *words = fault_line_words(hazard, arena);

	return *words ? arena_printf(arena, " It shows%s", words + strlen(",")) : "";
}

/* One note for each kind in a launch. */
static bool is_told(const struct run_hazard **last, const struct run_hazard *hazard)
{
	bool is = *last && (*last)->op == hazard->op && (*last)->found.kind == hazard->found.kind;

	*last = hazard;
	return is;
}

static void note_fixed(struct comparison *comparison, const struct run_pair *run,
		       struct arena *arena)
{
	bool is_unjudged = run->end == RUN_PAIR_RAN;
	const char *unjudged =
		is_unjudged ? " Base's results are no reference, so head's were not judged." : "";
	const struct run_hazard *last = NULL;

	if (run->fixed_fault)
		note_once(
			comparison, true,
			arena_printf(
				arena,
				"A fault is fixed in '%s': base fails, and head no longer does.%s It shows at %s",
				run->pair->pairing.sides[HEAD]->name, unjudged, run->fixed_fault));
	VEC_EACH (hazard, run->hazards.sides[BASE])
		if (is_removed(run, hazard) && !is_told(&last, hazard))
			note_once(
				comparison, is_unjudged,
				arena_printf(
					arena,
					"A fault is fixed in '%s': base has %s, and head no longer does.%s%s",
					op_label(op_of(run, BASE, hazard)), name_of(hazard),
					unjudged, sentence_of_lines(hazard, arena)));
}

void hazards_note(struct comparison *comparison, const struct run_pair *run)
{
	struct arena arena = { 0 };
	const struct run_hazard *last = NULL;

	note_fixed(comparison, run, &arena);
	VEC_EACH (hazard, run->hazards.sides[HEAD]) {
		if (!hazard->match || is_told(&last, hazard))
			continue;
		comparison->outcome->has_old_hazard = true;
		note_once(
			comparison, true,
			arena_printf(
				&arena,
				"Both base and head have %s in '%s'. It is not new, so it fails nothing.%s",
				name_of(hazard), op_label(op_of(run, HEAD, hazard)),
				sentence_of_lines(hazard, &arena)));
	}
	if (run->hazards.are_cut[HEAD] && !run->hazards.sides[HEAD].count)
		note_once(
			comparison, true,
			"The CPU device had too little memory to check all of some buffers for races.");
	arena_release(&arena);
}
