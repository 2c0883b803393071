/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A whole program of known length, in two phases that branch at different
 * rates. Each phase runs LOOPS times: 2 instructions, then 8.
 */
#define LOOPS 2000000

	.globl	_start
_start:
	mov	$LOOPS, %ecx
1:	dec	%ecx
	jnz	1b

	mov	$LOOPS, %ecx
2:	.rept	6
	nop
	.endr
	dec	%ecx
	jnz	2b

	mov	$60, %eax
	xor	%edi, %edi
	syscall
