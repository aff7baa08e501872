{
  global: lumapool_driver_entry;
  local: *;
};
