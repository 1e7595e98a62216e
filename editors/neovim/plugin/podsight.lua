-- Neovim takes a chart's templates for YAML, Smarty or plain text, and does not know helmfile's.
local function in_chart(path)
  for folder in vim.fs.parents(path) do
    if vim.fs.basename(folder) == 'templates' and vim.uv.fs_stat(vim.fs.joinpath(vim.fs.dirname(folder), 'Chart.yaml')) then
      return 'helm'
    end
  end
end

vim.filetype.add({
  extension = { gotmpl = 'helm' },
  pattern = {
    ['.*/templates/.*%.ya?ml'] = in_chart,
    ['.*/templates/.*%.tpl'] = in_chart,
    ['.*/templates/.*%.txt'] = in_chart,
  },
})
