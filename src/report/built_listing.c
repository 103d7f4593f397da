#include "report/built_listing.h"

#include <inttypes.h>

#include "base/text.h"
#include "compare/builds/pairing.h"

/* Sizes add up over the kernel's distinct builds; the other resources are the most that any has. */
struct kernel_row {
	const struct built_kernel *kernel;
	struct resources resources;
	const char *archs;
};

static void print_line(FILE *stream, const char *line)
{
	text_print_safe(stream, line, strlen(line));
	fputc('\n', stream);
}

static void print_row(FILE *stream, const struct kernel_row *row, struct arena *arena)
{
	const int64_t *amount = row->resources.amount;

	print_line(stream,
		   arena_printf(arena,
				"%10" PRId64 " %9" PRId64 " %6" PRId64 " %7" PRId64 "  %s (%s)",
				amount[RESOURCE_SIZE], amount[RESOURCE_REGISTERS],
				amount[RESOURCE_STACK], amount[RESOURCE_SHARED],
				row->kernel->signature, row->archs));
}

static void print_heading(FILE *stream)
{
	fprintf(stream, "%10s %9s %6s %7s  %s\n", "size", "registers", "stack", "shared", "kernel");
}

static void add_instance(struct kernel_row *row, const struct instance *instance,
			 const struct instance *before, struct arena *arena)
{
	bool is_new_arch = !before || before->arch_id != instance->arch_id;
	int64_t *amount = row->resources.amount, size = amount[RESOURCE_SIZE];

	if (is_new_arch)
		row->archs = arena_printf(arena, "%s%s%s", before ? row->archs : "",
					  before ? ", " : "", instance->module->arch);
	if (instance->module->is_ptx ||
	    (!is_new_arch &&
	     digest_equal(&before->entry->fingerprint, &instance->entry->fingerprint)))
		return;
	for (int i = 0; i < RESOURCE_COUNT; i++)
		amount[i] = MAX_OF(amount[i], instance->entry->resources.amount[i]);
	amount[RESOURCE_SIZE] = size + instance->entry->resources.amount[RESOURCE_SIZE];
}

static int largest_first(const void *left, const void *right)
{
	const struct kernel_row *a = left, *b = right;
	int64_t x = a->resources.amount[RESOURCE_SIZE], y = b->resources.amount[RESOURCE_SIZE];

	return x != y ? (x < y ? 1 : -1) : strcmp(a->kernel->signature, b->kernel->signature);
}

void built_listing_all(FILE *stream, const struct device_code *code)
{
	struct build_pairing pairing = { 0 };
	struct arena *arena = &pairing.arena;
	VEC(struct kernel_row) rows = { 0 };
	const struct instance *before = NULL;

	builds_pair(&pairing, (const struct device_code *[]){ NULL, code });
	VEC_EACH (item, pairing.instances) {
		if (!before || before->kernel != (*item)->kernel) {
			VEC_PUSH(rows, (struct kernel_row){ .kernel = (*item)->kernel });
			before = NULL;
		}
		add_instance(&rows.items[rows.count - 1], *item, before, arena);
		before = *item;
	}
	VEC_SORT(rows, largest_first);
	print_heading(stream);
	VEC_EACH (row, rows)
		print_row(stream, row, arena);
	VEC_EACH (item, code->opaque)
		print_line(stream,
			   arena_printf(arena, "by bytes   %s in %s", item->what, item->file));
	fprintf(stream, "total      %zu built kernel%s, in %" PRIu64 " bytes of device code\n",
		rows.count, text_plural(rows.count), pairing.size[HEAD]);
	VEC_RELEASE(rows);
	builds_release(&pairing);
}

bool built_listing_kernel(FILE *stream, const struct device_code *code, const char *wanted)
{
	struct build_pairing pairing = { 0 };
	unsigned kernel_id = 0;
	bool is_named = false, any = false;

	builds_pair(&pairing, (const struct device_code *[]){ NULL, code });
	VEC_EACH (item, pairing.instances) {
		const struct instance *instance = *item;
		struct kernel_row row = { .kernel = instance->kernel };

		if (kernel_id != instance->kernel->id)
			is_named =
				text_equal(wanted, row.kernel->signature) ||
				text_equal(wanted, built_kernel_name(row.kernel, &pairing.arena));
		kernel_id = instance->kernel->id;
		if (!is_named && !text_equal(wanted, instance->entry->symbol))
			continue;
		if (!any)
			print_heading(stream);
		any = true;
		add_instance(&row, instance, NULL, &pairing.arena);
		row.archs = arena_printf(&pairing.arena, "%s in %s", row.archs, instance->file);
		print_row(stream, &row, &pairing.arena);
	}
	builds_release(&pairing);
	return any;
}
