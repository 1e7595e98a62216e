-- A Helm plug-in that is earlier on the runtime path has its own settings.
if vim.b.did_ftplugin then
  return
end
vim.b.did_ftplugin = 1

-- A `#` would leave the actions on its line running.
vim.bo.commentstring = '{{/* %s */}}'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.bo.softtabstop = 2
-- Lets `%` go from an `if` to its `else` and its `end`.
local start = [[\%({{-\=\s*\)\@<=]]
vim.b.match_words = start .. [[\%(if\|with\|range\|define\|block\)\>:]] .. start .. [[else\>:]] .. start .. [[end\>]]
vim.b.undo_ftplugin = 'setlocal commentstring< expandtab< shiftwidth< softtabstop< | unlet! b:match_words'
