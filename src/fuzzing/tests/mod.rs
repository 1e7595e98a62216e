mod actions;
mod builds;
mod damage;
mod findings;
mod fixes;
mod repositories;
mod safe_fixes;
mod secrets;
