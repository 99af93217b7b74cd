<!-- Written by zetasketch-udf 2.0.0. Goes beside the server's config.xml, not in config.d. -->
<functions>
    <function>
        <name>zetasketch_to_uniq_combined64_p15</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>AggregateFunction(uniqCombined64(15), UInt64)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_to_uniq_combined64_p15 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_to_uniq_combined64_p15_compact</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>AggregateFunction(uniqCombined64(15), UInt64)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_to_uniq_combined64_p15_compact --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_to_uniq_combined64_p15_or_empty</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>AggregateFunction(uniqCombined64(15), UInt64)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_to_uniq_combined64_p15_or_empty --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>log_last</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_to_uniq_combined64_p15_compact_or_empty</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>AggregateFunction(uniqCombined64(15), UInt64)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_to_uniq_combined64_p15_compact_or_empty --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>log_last</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_error_p15</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>String</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_error_p15 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_key_string_p15</name>
        <argument><name>id</name><type>Dynamic</type></argument>
        <return_type>UInt64</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_key_string_p15 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_key_int64_p15</name>
        <argument><name>id</name><type>Dynamic</type></argument>
        <return_type>UInt64</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_key_int64_p15 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_count_p15</name>
        <argument><name>state</name><type>AggregateFunction(uniqCombined64(15), UInt64)</type></argument>
        <return_type>UInt64</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_count_p15 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>uniq_combined64_to_zetasketch_p15</name>
        <argument><name>state</name><type>AggregateFunction(uniqCombined64(15), UInt64)</type></argument>
        <argument><name>type</name><type>Nullable(String)</type></argument>
        <return_type>Nullable(String)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function uniq_combined64_to_zetasketch_p15 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_info</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>Tuple(precision UInt8, sparse_precision UInt8, value_type String, representation String, num_values Int64)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_info --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_extract</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>UInt64</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_extract --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_audit</name>
        <argument><name>k</name><type>Int64</type></argument>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>Tuple(error String, precision UInt8, value_type String, estimate UInt64, state_bytes UInt32, digest UInt64)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_audit --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_fault</name>
        <argument><name>sketch</name><type>Nullable(String)</type></argument>
        <return_type>UInt64</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_fault --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_merge_partial</name>
        <argument><name>sketches</name><type>Array(Nullable(String))</type></argument>
        <return_type>Nullable(String)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_merge_partial --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_init_string</name>
        <argument><name>ids</name><type>Dynamic</type></argument>
        <argument><name>precision</name><type>Dynamic</type></argument>
        <return_type>Nullable(String)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_init_string --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_init_int64</name>
        <argument><name>ids</name><type>Dynamic</type></argument>
        <argument><name>precision</name><type>Dynamic</type></argument>
        <return_type>Nullable(String)</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_init_int64 --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>true</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
    <function>
        <name>zetasketch_version</name>
        <argument><name>dummy</name><type>UInt8</type></argument>
        <return_type>String</return_type>
        <type>executable_pool</type>
        <command>zetasketch-udf --function zetasketch_version --format row-binary-with-names-and-types</command>
        <format>RowBinaryWithNamesAndTypes</format>
        <send_chunk_header>true</send_chunk_header>
        <stderr_reaction>throw</stderr_reaction>
        <deterministic>false</deterministic>
        <command_read_timeout>300000</command_read_timeout>
        <command_write_timeout>300000</command_write_timeout>
    </function>
</functions>
