/* dlsym and dlvsym. The C library decides what RTLD_NEXT and RTLD_DEFAULT mean by the return
 * address, so the real function must be reached by a jump, which C does not promise. */

.macro lookup name
	.text
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
#if defined(__x86_64__)
	endbr64
	push %rdi
	push %rsi
	push %rdx
	.cfi_adjust_cfa_offset 24
	call route_\name
	pop %rdx
	pop %rsi
	pop %rdi
	.cfi_adjust_cfa_offset -24
	jmp *%rax
#elif defined(__aarch64__)
	hint 34 /* bti c */
	stp x0, x1, [sp, -32]!
	.cfi_adjust_cfa_offset 32
	stp x2, x30, [sp, 16]
	.cfi_rel_offset x30, 24
	bl route_\name
	mov x16, x0
	ldp x2, x30, [sp, 16]
	ldp x0, x1, [sp], 32
	.cfi_restore x30
	.cfi_adjust_cfa_offset -32
	br x16
#else
#error "the hook supports x86-64 and arm64"
#endif
	.cfi_endproc
	.size \name, . - \name
.endm

	lookup dlsym
	lookup dlvsym

	.section .note.GNU-stack, "", %progbits
