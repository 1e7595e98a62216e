mod damage;
mod findings;
mod fixes;
