/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which function of a compilation unit an address is in. libdw reads the whole unit to find out,
 * and a trace asks that for most of the addresses in a program.
 */
#ifndef __PERF_DWARF_INDEX_H
#define __PERF_DWARF_INDEX_H

#include <elfutils/libdwfl.h>

/* As cu_walk_functions_at(), for a @unit of @module. The index is that module's user data. */
int dwarf_index__walk_functions_at(Dwfl_Module *module, Dwarf_Die *unit, Dwarf_Addr addr,
				   int (*callback)(Dwarf_Die *, void *), void *data);

/* For all modules, before dwfl_end(). */
void dwarf_index__free(Dwfl *dwfl);

#endif /* __PERF_DWARF_INDEX_H */
