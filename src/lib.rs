mod text;
mod yaml;
