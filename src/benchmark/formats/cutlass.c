/* The CUTLASS profiler's CSV, from --output or from the end of what it prints. The arguments
 * between Status and Bytes depend on the kind of operation. */
#include "base/match.h"
#include "benchmark/table_format.h"

static const struct column columns[] = {
	{ "Operation", .role = ROLE_NAME },
	{ "Provider", ROLE_KEY, .usual = "CUTLASS" },
	{ "Disposition|Status", .role = ROLE_STATUS },
	{ "Runtime", ROLE_VALUE, 1, "", .unit = "ms" },
	{ "GB/s", ROLE_OPTIONAL, .unit = "GiB/s" },
	{ "GFLOPs", ROLE_OPTIONAL, .unit = "GFLOPS" },
	{ "Problem|Bytes|Flops|Flops/Byte", .role = ROLE_IGNORED },
	{ "m|n|k|h|w|c|d|r|s|t|g", .role = ROLE_KEY },
	{ "alpha|split_k_slices|batch_count|swizzle_size|stride_*|dilation_*", ROLE_KEY,
	  .usual = "1" },
	{ "beta|pad_*", ROLE_KEY, .usual = "0" },
	{ "gemm_kind|split_k_mode|raster_order|conv_mode", ROLE_KEY,
	  .usual = "universal serial heuristic cross" },
	/* The operation's name implies most of the rest. */
	{ .role = ROLE_DETAIL },
};

static bool read_operations(struct layout *layout)
{
	size_t runtime = layout_find(layout, "Runtime"), problem = layout_find(layout, "Problem");

	/* Those before Problem are --tags, which may well name the commit. */
	for (size_t i = 0; problem < layout->count && i < problem; i++)
		if (layout->columns[i].role == ROLE_DETAIL)
			layout->columns[i].role = ROLE_COUNT;
	/* C and D are tensors, where c and d are sizes. */
	for (size_t i = 0; i < layout->count; i++)
		if (word_is_among(span_of(layout->table->rows.items[0].cells[i]), "C D"))
			layout->columns[i].role = ROLE_DETAIL;
	EACH_ROW (row, layout->table)
		if (table_number(layout->table, row->cells[runtime]) == 0)
			row->cells[runtime] = "skipped";
	return layout_read(layout);
}

enum reading cutlass_read(struct reader *reader, struct table *table)
{
	static const struct table_format format = { { "Provider", "Operation", "Disposition",
						      "Runtime" },
						    columns,
						    .read = read_operations };

	return table_format_read(reader, table, &format);
}
