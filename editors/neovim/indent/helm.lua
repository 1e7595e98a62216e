-- YAML's own rules stumble over actions, and move a line whenever a brace is typed.
if vim.b.did_indent then
  return
end
vim.b.did_indent = 1

--- A new line stays level with the one above, or with the keys of its list item, and goes one step in after `key:`.
function _G.podsight_helm_indent()
  local above = vim.fn.getline(vim.fn.prevnonblank(vim.v.lnum - 1))
  local column = #(above:match('^%s*%- +%f[%S][%w./-]+:') and above:match('^%s*%- +') or above:match('^%s*'))
  local opens = above:match(':%s*$') or above:match(':%s+[|>][-+%d]*%s*$')
  if vim.fn.getline(vim.v.lnum):match('%S') then
    return -1
  end
  return column + (opens and vim.fn.shiftwidth() or 0)
end

vim.bo.autoindent = true
vim.bo.indentexpr = 'v:lua.podsight_helm_indent()'
vim.bo.indentkeys = 'o,O'
vim.b.undo_indent = 'setlocal autoindent< indentexpr< indentkeys<'
