target_sources(steno_app PRIVATE quantity.c)
