/* A member of an outcome that has no row here is missing from a merged report. A row's key is
 * stored, so a member that is renamed keeps its key. */
#include "shard/fields.h"

#include "compare/code/machine_code.h"
#include "finding/policy.h"

/* Each row is of the struct that OWNER names at that point. */
#define KEYED(key, type, member, list, extra)                                                      \
	{                                                                                          \
		key, MEMBER_##type, offsetof(OWNER, member), list, extra, NULL                     \
	}
#define ROW(type, member, list, extra) KEYED(#member, type, member, list, extra)
#define SHARE(type, member, list, extra) KEYED("share." #member, type, sharding.member, list, extra)
#define TEXT(member) ROW(TEXT, member, NULL, 0)
#define OPTIONAL(member) ROW(OPTIONAL, member, NULL, 0)
#define BOOL(member) ROW(BOOL, member, NULL, 0)
#define SMALL(member, limit) ROW(SMALL, member, NULL, limit)
#define KIND(member) ROW(KIND, member, NULL, FINDING_KIND_COUNT)
#define KINDS(member) ROW(KINDS, member, NULL, ALL_KINDS + 1)
#define WORD(member) ROW(WORD, member, NULL, 0)
#define REAL(member) ROW(REAL, member, NULL, 0)
#define POINTER(member, list) ROW(POINTER, member, &list, 0)
#define FIXED(member, list, count) ROW(FIXED, member, &list, count)
#define LIST(member, list) ROW(VEC, member, &list, 0)
#define ARRAY(member, list, count) ROW(ARRAY, member, &list, offsetof(OWNER, count))
#define ENUM(member, tag, count) SMALL(member, count)
#define NAMED(member, tag)                                                                         \
	{                                                                                          \
#member, MEMBER_NAMED, offsetof(OWNER, member), NULL, COUNT_OF(tag##_names),       \
			tag##_names                                                                \
	}
#define REAL_PAIR(member) FIXED(member, real, 2)
#define ORIGIN(member) OPTIONAL(member.file), SMALL(member.line, 0)
#define POINTER_AS(member, list, key) KEYED(key, POINTER, member, &list, 0)
#define MEMBER_LIST(name, ...)                                                                     \
	const struct member_list name = { sizeof(OWNER),                                           \
					  (const struct member[]){ __VA_ARGS__, { 0 } } }

static const struct member_list word = {
	sizeof(uint64_t), (const struct member[]){ { .key = "n", .type = MEMBER_WORD }, { 0 } }
};
static const struct member_list text = {
	sizeof(char *), (const struct member[]){ { .key = "s", .type = MEMBER_OPTIONAL }, { 0 } }
};
static const struct member_list real = {
	sizeof(double), (const struct member[]){ { .key = "x", .type = MEMBER_REAL }, { 0 } }
};

#define OWNER struct resources
static MEMBER_LIST(resources, FIXED(amount, word, RESOURCE_COUNT));
#undef OWNER

#define OWNER struct changed_entry
static MEMBER_LIST(changed_entry, TEXT(name), TEXT(symbol), TEXT(message), POINTER(base, resources),
		   POINTER(head, resources), BOOL(gains_fp64), ORIGIN(source));
#undef OWNER

#define OWNER struct cost
static MEMBER_LIST(cost, FIXED(base, word, CPU_COUNT_KINDS), FIXED(head, word, CPU_COUNT_KINDS),
		   BOOL(sampled));
#undef OWNER

#define OWNER struct source_edit
static MEMBER_LIST(source_edit, TEXT(pattern), TEXT(summary), OPTIONAL(text[0]), OPTIONAL(text[1]),
		   SMALL(line[0], 0), SMALL(line[1], 0), OPTIONAL(header), OPTIONAL(file),
		   SMALL(topic, TOPIC_COUNT), BOOL(quotes_words));
#undef OWNER

#define OWNER struct source_line
static MEMBER_LIST(source_line, OPTIONAL(file), SMALL(line, 0), TEXT(text));
#undef OWNER

#define OWNER struct unexecuted
static MEMBER_LIST(unexecuted, ARRAY(lines, source_line, count));
#undef OWNER

#define OWNER struct arch_change
static MEMBER_LIST(arch_change, TEXT(arch), TEXT(change), POINTER(base_resources, resources),
		   POINTER(head_resources, resources), REAL_PAIR(occupancy));
#undef OWNER

#define OWNER struct graph_node
static MEMBER_LIST(graph_node, TEXT(name), NAMED(state, node_state), WORD(set),
		   ARRAY(after, word, after_count));
#undef OWNER

#define OWNER struct launch_graph
static MEMBER_LIST(launch_graph, ARRAY(nodes, graph_node, count));
#undef OWNER

#define OWNER struct html_detail
static MEMBER_LIST(html_detail, FIXED(listings, text, 2 * LISTING_COUNT), OPTIONAL(no_sass),
		   FIXED(graphs, launch_graph, 2));
#undef OWNER

#define OWNER struct finding
#define STORED(type, ...) type(__VA_ARGS__),
static const struct member_list finding = { sizeof(OWNER), (const struct member[]){
								   FINDING_MEMBERS(STORED){ 0 } } };
#undef OWNER

#define OWNER struct note
static MEMBER_LIST(note, BOOL(warning), BOOL(about_inputs), TEXT(text));
#undef OWNER

#define OWNER struct relaid_buffer
static MEMBER_LIST(relaid_buffer, TEXT(schedule), TEXT(buffer), BOOL(is_upload));
#undef OWNER

#define OWNER struct dropped_family
static MEMBER_LIST(dropped_family, TEXT(schedule), NAMED(family, family), NAMED(cause, drop_cause));
#undef OWNER

#define OWNER struct benchmark_row
static MEMBER_LIST(benchmark_row, TEXT(name), NAMED(status, row_status), TEXT(unit),
		   OPTIONAL(better), REAL(base), REAL(head), REAL_PAIR(base_range),
		   REAL_PAIR(head_range), WORD(samples), REAL(anchor), OPTIONAL(anchor_reason),
		   OPTIONAL(anchor_commit), ARRAY(trend, real, trend_count));
#undef OWNER

#define OWNER struct timed_side
static MEMBER_LIST(timed_side, REAL(seconds), REAL(uncertainty), REAL(occupancy), WORD(samples));
#undef OWNER

#define OWNER struct timing_row
static MEMBER_LIST(timing_row, TEXT(schedule), WORD(launch), OPTIONAL(name),
		   NAMED(status, row_status), FIXED(base, timed_side, 1),
		   FIXED(head, timed_side, 1));
#undef OWNER

#define OWNER struct candidate_row
static MEMBER_LIST(candidate_row, TEXT(name), NAMED(reason, reason), OPTIONAL(message),
		   BOOL(newly_fails), REAL(score));
#undef OWNER

#define OWNER struct search_row
static MEMBER_LIST(search_row, TEXT(name), NAMED(ranked_by, ranking), OPTIONAL(base_winner),
		   OPTIONAL(head_winner), ARRAY(candidates, candidate_row, candidate_count));
#undef OWNER

#define OWNER struct kernel_tally
static MEMBER_LIST(kernel_tally, TEXT(identity), SMALL(change, KERNEL_BROKEN + 1));
#undef OWNER

#define OWNER struct policy
static MEMBER_LIST(policy, SMALL(mode, POLICY_ASSERT_WHEN_FLAGGED + 1), KINDS(fail_on),
		   BOOL(explicit), KINDS(always_fail));
#undef OWNER

#define OWNER struct commit_tags
static MEMBER_LIST(flags, BOOL(run), BOOL(pr), KINDS(kinds[SUBJECT_KERNELS]),
		   KINDS(kinds[SUBJECT_BENCHMARKS]), KINDS(named), BOOL(quoted.skip),
		   BOOL(quoted.run), BOOL(quoted.pr), KINDS(others.kinds[SUBJECT_KERNELS]),
		   KINDS(others.kinds[SUBJECT_BENCHMARKS]), KINDS(others.named),
		   BOOL(others.are_beneath),
		   ROW(CHARS, unknown, NULL, sizeof((struct commit_tags *)0)->unknown));
#undef OWNER

#define OWNER struct outcome
MEMBER_LIST(outcome_members, SHARE(SMALL, shard.index, NULL, MOST_PARTITIONS + 1),
	    SHARE(SMALL, shard.count, NULL, MOST_PARTITIONS + 1),
	    SHARE(OPTIONAL, fingerprint, NULL, 0), SHARE(VEC, kernels, &kernel_tally, 0),
	    SHARE(VEC, spare, &finding, 0), SHARE(POINTER, policy, &policy, 0),
	    SHARE(POINTER, flags, &flags, 0), SHARE(WORD, note_count, NULL, 0),
	    LIST(findings, finding), LIST(notes, note), BOOL(compared), BOOL(has_unread),
	    BOOL(has_old_hazard), WORD(device_code_size[0]), WORD(device_code_size[1]),
	    WORD(kernels.compiled), WORD(schedules.compared), WORD(schedules.launched),
	    WORD(schedules.judged), WORD(schedules.fixed), WORD(schedules.unlaunched),
	    WORD(results.identical), WORD(results.close), WORD(results.different),
	    WORD(results.unjudged), REAL(results.largest.error), REAL(results.largest.base),
	    OPTIONAL(results.largest.schedule), OPTIONAL(results.largest.buffer),
	    WORD(hard_inputs.tried), LIST(relaid, relaid_buffer),
	    LIST(hard_inputs.dropped, dropped_family), WORD(benchmarks.compared),
	    WORD(benchmarks.judged), LIST(benchmarks.rows, benchmark_row), WORD(ignored.kernels),
	    WORD(ignored.schedules), WORD(ignored.benchmarks), LIST(measured.timings, timing_row),
	    LIST(measured.searches, search_row), NAMED(device, device_kind), OPTIONAL(device_name),
	    OPTIONAL(compiler), OPTIONAL(baseline.commit), OPTIONAL(baseline.run_id),
	    OPTIONAL(baseline.url), OPTIONAL(baseline.description),
	    SMALL(verdict, VERDICT_ERROR + 1), TEXT(why), OPTIONAL(next_step));
