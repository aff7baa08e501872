// report.h: the work that before.cc and after.cc share.
#pragma once

// Runs 200 small tasks on the PostgreSQL server that PGHOST, PGUSER and the like name, and prints
// their total and how many connections they took. Returns an exit code.
int print_report();
