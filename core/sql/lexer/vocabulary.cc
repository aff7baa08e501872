// vocabulary.cc: the word lists. A function missing here costs a reset, and nothing worse.
#include "core/sql/lexer/vocabulary.h"

#include "core/sql/lexer/words.h"

namespace lumapool::detail {
namespace {

constexpr WordSet keywords(
    "add against all alter analyze and any array as asc begin between by call cascade case check "
    "collate column commit conflict constraint create cross declare default delete desc distinct "
    "div do drop duplicate else elseif end escape except exec execute exists explain false fetch "
    "filter for foreign from full glob grant group having identified if ignore ilike in index "
    "inner insert intersect interval into is join key lateral left like limit lock match matched "
    "materialized merge natural not nothing null nulls offset on only or order outer over "
    "partition pragma primary procedure recursive references regexp release return returning "
    "revoke right rlike rollback savepoint select set show similar some table temporary then to "
    "top transaction trigger true truncate union unique update use using values view when where "
    "while window with within xor");

constexpr WordSet types(
    "bigint binary bit blob bool boolean bpchar char character date datetime datetime2 "
    "datetimeoffset dec decimal double enum float float4 float8 int int2 int4 int8 integer "
    "mediumint national nchar number numeric nvarchar nvarchar2 precision raw real smallint text "
    "time timestamp timestamptz timetz tinyint varbinary varbit varchar varchar2 varying year");

// With the words of the grammar that are often names too.
constexpr WordSet common_functions(
    "abs acos ascii asin atan atan2 avg bit_and bit_length bit_or bit_xor cast ceil ceiling "
    "char_length character_length chr coalesce columns concat concat_ws convert corr cos cosh cot "
    "count covar_pop covar_samp cube cume_dist current_date current_time current_timestamp "
    "current_user day degrees dense_rank exp extract first first_value floor format greatest "
    "grouping hour ifnull iif instr json json_array json_arrayagg json_exists json_object "
    "json_objectagg json_query json_table json_value lag last_value lead least length ln "
    "localtime localtimestamp log log10 log2 lower lpad ltrim max md5 min minute mod month next "
    "now nth_value ntile nullif octet_length overlaps overlay percent_rank percentile_cont "
    "percentile_disc pi position pow power radians rand random rank regexp_count regexp_instr "
    "regexp_like regexp_replace regexp_substr repeat replace reverse rollup round row row_number "
    "rpad rtrim second sets sign sin sinh soundex space sqrt stddev stddev_pop stddev_samp "
    "string_agg substr substring sum tan tanh than to_char to_date to_number to_timestamp "
    "translate trim trunc upper user value var_pop var_samp variance version zone");

constexpr WordSet postgres_functions(
    "age array_agg array_append array_cat array_dims array_fill array_length array_lower "
    "array_ndims array_position array_positions array_prepend array_remove array_replace "
    "array_to_json array_to_string array_upper bernoulli bool_and bool_or box btrim cardinality "
    "cbrt circle clock_timestamp col_description convert_from convert_to copy crypt "
    "current_database current_schema current_schemas current_setting currval date_bin date_part "
    "date_trunc daterange decode digest encode enum_range every format_type gcd gen_random_bytes "
    "gen_random_uuid gen_salt generate_series generate_subscripts get_bit get_byte "
    "has_column_privilege has_database_privilege has_schema_privilege has_table_privilege "
    "hashtext hashtextextended hmac host inet_client_addr inet_client_port inet_server_addr "
    "inet_server_port initcap int4range int8range isempty isfinite json_agg json_array_elements "
    "json_array_elements_text json_array_length json_build_array json_build_object json_each "
    "json_each_text json_extract_path json_extract_path_text json_object_agg json_object_keys "
    "json_populate_record json_populate_recordset json_strip_nulls json_to_record "
    "json_to_recordset json_typeof jsonb_agg jsonb_array_elements jsonb_array_elements_text "
    "jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text "
    "jsonb_exists jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object "
    "jsonb_object_agg jsonb_object_keys jsonb_path_exists jsonb_path_match jsonb_path_query "
    "jsonb_path_query_array jsonb_path_query_first jsonb_populate_record jsonb_populate_recordset "
    "jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_to_record jsonb_to_recordset jsonb_typeof "
    "justify_days justify_hours justify_interval lastval lcm make_date make_interval make_time "
    "make_timestamp make_timestamptz mode nextval normalize num_nonnulls num_nulls numrange "
    "obj_description operator pg_advisory_unlock pg_advisory_unlock_all pg_advisory_unlock_shared "
    "pg_advisory_xact_lock pg_advisory_xact_lock_shared pg_backend_pid pg_blocking_pids "
    "pg_cancel_backend pg_column_size pg_current_wal_lsn pg_current_xact_id pg_database_size "
    "pg_get_constraintdef pg_get_expr pg_get_functiondef pg_get_indexdef pg_get_serial_sequence "
    "pg_get_userbyid pg_get_viewdef pg_has_role pg_indexes_size pg_is_in_recovery "
    "pg_last_wal_replay_lsn pg_last_xact_replay_timestamp pg_my_temp_schema pg_notify "
    "pg_postmaster_start_time pg_relation_size pg_reload_conf pg_size_pretty pg_sleep "
    "pg_sleep_for pg_table_is_visible pg_table_size pg_terminate_backend pg_total_relation_size "
    "pg_try_advisory_xact_lock pg_try_advisory_xact_lock_shared pg_typeof phraseto_tsquery "
    "plainto_tsquery point quote_ident quote_literal quote_nullable regexp_match regexp_matches "
    "regexp_split_to_array regexp_split_to_table repeatable row_to_json scale setval setweight "
    "sha224 sha256 sha384 sha512 similarity split_part starts_with statement_timestamp "
    "string_to_array string_to_table strpos system timeofday timezone to_hex to_json to_jsonb "
    "to_regclass to_regtype to_tsquery to_tsvector transaction_timestamp ts_headline ts_rank "
    "ts_rank_cd tsrange tstzrange txid_current unaccent unnest uuid_generate_v4 uuidv4 uuidv7 "
    "websearch_to_tsquery width_bucket xmlagg xmlelement xmlforest xpath");

constexpr WordSet mysql_functions(
    "adddate addtime aes_decrypt aes_encrypt any_value benchmark bin bin_to_uuid bit_count "
    "charset collation compress connection_id conv convert_tz crc32 curdate current_role curtime "
    "database date_add date_format date_sub datediff dayname dayofmonth dayofweek dayofyear elt "
    "field find_in_set found_rows from_base64 from_days from_unixtime group_concat hex inet6_aton "
    "inet6_ntoa inet_aton inet_ntoa is_free_lock is_used_lock isnull json_array_append "
    "json_array_insert json_contains json_contains_path json_depth json_extract json_insert "
    "json_keys json_length json_merge_patch json_merge_preserve json_overlaps json_pretty "
    "json_quote json_remove json_replace json_search json_set json_type json_unquote json_valid "
    "last_day last_insert_id lastval lcase lengthb locate makedate maketime median microsecond "
    "mid monthname nextval nvl oct of ord period_add period_diff point quarter quote random_bytes "
    "release_all_locks release_lock row_count schema sec_to_time session_user setval sha sha1 "
    "sha2 sleep st_astext st_contains st_distance st_distance_sphere st_geomfromtext st_x st_y "
    "std str_to_date strcmp subdate substring_index subtime sysdate system_user time_format "
    "time_to_sec timediff timestampadd timestampdiff to_base64 to_days to_seconds ucase "
    "uncompress unhex unix_timestamp utc_date utc_time utc_timestamp uuid uuid_short uuid_to_bin "
    "week weekday weekofyear yearweek");

constexpr WordSet sqlite_functions(
    "bm25 changes generate_series group_concat hex highlight json_array_length json_each "
    "json_extract json_group_array json_group_object json_insert json_patch json_quote "
    "json_remove json_replace json_set json_tree json_type json_valid jsonb jsonb_extract "
    "jsonb_set julianday last_insert_rowid likelihood likely matchinfo offsets "
    "pragma_foreign_key_list pragma_index_info pragma_index_list pragma_index_xinfo "
    "pragma_table_info pragma_table_list pragma_table_xinfo printf quote raise randomblob snippet "
    "sqlite_source_id sqlite_version strftime timediff total total_changes typeof unhex unicode "
    "unixepoch unlikely zeroblob");

// SQL Server, Oracle and Db2.
constexpr WordSet standard_functions(
    "add_months apply charindex checksum choose contains count_big datalength dateadd datediff "
    "datefromparts datename datepart db_name decode eomonth freetext getdate getutcdate hashbytes "
    "hextoraw ident_current initcap isdate isnull isnumeric json_modify last_day len listagg "
    "locate median months_between newid nvl nvl2 object_id object_name openjson option patindex "
    "pivot quotename rawtohex replicate schema_name scope_identity stdev str string_split stuff "
    "suser_sname sys_context sys_guid sysdatetime sysdatetimeoffset sysutcdatetime try_cast "
    "try_convert unicode unpivot");

constexpr WordSet postgres_state_changers(
    "dblink_connect pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock "
    "pg_try_advisory_lock_shared setseed");

StateEffect effect_of(bool is_stateless, bool changes_state) {
  if (is_stateless) return StateEffect::none;
  return changes_state ? StateEffect::changes : StateEffect::maybe;
}

}  // namespace

bool is_keyword(std::string_view word) { return keywords.contains(word); }

StateEffect effect_of_calling(std::string_view word, lumapool_syntax syntax) {
  if (keywords.contains(word) || common_functions.contains(word) || types.contains(word)) {
    return StateEffect::none;
  }
  switch (syntax) {
    case LUMAPOOL_SYNTAX_POSTGRES:
      return effect_of(postgres_functions.contains(word), postgres_state_changers.contains(word));
    case LUMAPOOL_SYNTAX_MYSQL:
      return effect_of(mysql_functions.contains(word), same_word(word, "get_lock"));
    case LUMAPOOL_SYNTAX_SQLITE:
      return effect_of(sqlite_functions.contains(word), same_word(word, "load_extension"));
    default:
      return effect_of(standard_functions.contains(word), false);
  }
}

}  // namespace lumapool::detail
