// lumapool.h: the whole core interface. It includes only the standard library.
#pragma once

#include "lumapool/config.h"
#include "lumapool/data_sources.h"
#include "lumapool/errors.h"
#include "lumapool/lease.h"
#include "lumapool/monitor.h"
#include "lumapool/pool.h"
#include "lumapool/rows.h"
#include "lumapool/stats.h"
#include "lumapool/transaction.h"
#include "lumapool/values.h"
