#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

using testing::HasSubstr;

/// The header and all ranks' rows, as `a,b/x,y`, with numbers in their plain spelling.
std::string table_from(const std::string& content, std::vector<std::string> columns = {}) {
  const Table table = read_table(MPI_COMM_WORLD, SampleFile(content).path(),
                                 {.columns = std::move(columns), .slice_threshold = 0});
  std::ostringstream rows;
  agree(MPI_COMM_WORLD, [&] {
    for (std::size_t row = 0; row < table.rows(); ++row) {
      for (std::size_t column = 0; column < table.header().size(); ++column) {
        rows << (column == 0 ? '/' : ',');
        if (const auto number = table.try_number(row, column)) {
          rows << *number;
        } else {
          rows << (table.is_missing(row, column) ? "?" : table.text(row, column));
        }
      }
    }
  });
  std::string text;
  for (const std::string& name : table.header()) {
    text.append(text.empty() ? "" : ",").append(column_key(name));
  }
  const auto all = all_gather(MPI_COMM_WORLD, rows.str());
  return text.append(all.begin(), all.end());
}

TEST(Table, ReadsASeriesHoweverItWasSaved) {
  for (const char* text : {
           "t,u,y\n0,1.5,NA\n0.25,2,3\n",
           "\xEF\xBB\xBFT;U;Y\r\n0;1,5;\r\n;;\r\n0,25;2;3\r\n",
           "Tank test, day 2\n\nt\tu\ty\n[s]\t[V]\t[m]\n0\t1.5\tnull\n0.25\t2\t3\n",
           "Tank test,,\nOperator,Ann,\nt,u,y\ns,V,m\n0,1.5,NaN\n0.25,2,3,\n",
           "my tank test\nt u y\n0 1.5 nan\n0.25 2 3\n",
           "```\n| t | u | y |\n|---|---|---|\n| 0 | 1.5 | |\n| 0.25 | 2 | 3 |\n```\n",
           "t,u,y\ns,V,m\n0,1.5,\n\uFEFFt,u,y\ns,V,m\n0.25,2,3\n",
           "# t u y\n0 1.5 nan\n0.25 2 3\n",
           ",t,u,y\n0,0,1.5,\n1,0.25,2,3\n",
           "\"t\" \"u\" \"y\"\n\"1\" 0 1.5 NA\n\"2\" 0.25 2 3\n",
           "sep=;\nt;u;y\n0;1.5;\n# a remark\n0.25;2;3",
       }) {
    EXPECT_EQ(table_from(text), "t,u,y/0,1.5,?/0.25,2,3") << text;
  }
}

TEST(Table, FindsTheWantedColumns) {
  for (const Case& sample : std::vector<Case>{
           {"a,b\ne,p\na,t\n", "a,b/e,p/a,t"},
           {"e p\na t\n", "a,b/e,p/a,t"},
           {"Known pairs\nB;A\np;e\n", "a,b/e,p"},
           {",a,b\n0,e,p\n", "a,b/e,p"},
           {"source,target\ne,p\n", "source,target/e,p"},
           {"left,right\n1,2\n", "left,right/1,2"},
           {"e,p\na,b\nc,d\n", "a,b/e,p/a,b/c,d"},
           {"a,b,confidence\ne,,0\n#f,'=q,1\n", "a,b,confidence/e,?,0/#f,=q,1"},
           {"e,\nf,q\n", "a,b/e,?/f,q"},
           {"a,b\n", "a,b"},
           {"a,b\n#e,p\n", "a,b/#e,p"},
       }) {
    EXPECT_EQ(table_from(sample.text, {"a", "b"}), sample.expected) << sample.text;
  }
  EXPECT_EQ(table_from("b,a,similarity\np,e,2\n", {"a", "b", "score"}), "a,b,similarity/e,p,2");
}

TEST(Table, TellsAHeaderFromData) {
  EXPECT_EQ(table_from("node,colour\nx,red\ny,blue\n"), "node,colour/x,red/y,blue");
  EXPECT_EQ(table_from("node,0,1\nx,5,6\n"), "node,0,1/x,5,6");
  EXPECT_EQ(table_from("gene,size\nx,big\ny,1\nz,2\n"), "gene,size/x,big/y,1/z,2");
  EXPECT_EQ(table_from("node,size\na,NA\ny,1\nz,2\n"), "node,size/a,?/y,1/z,2");
  EXPECT_EQ(table_from("t,u,y\n,NA,\n1,2,3\n"), "t,u,y/?,?,?/1,2,3");
  EXPECT_EQ(table_from("t;y\n\u22121;1\u00A0500,5\n"), "t,y/-1,1500.5");
  EXPECT_EQ(table_from("y\n1\n2\n"), "y/1/2");
  EXPECT_EQ(table_from("y\n1\n---\n2\n3\n"), "y/1/---/2/3");
  EXPECT_EQ(table_from("t;y\n0;1.234,5\n1;2.000\n"), "t,y/0,1234.5/1,2000");
}

TEST(Table, RefusesWhatItCannotRead) {
  for (const Case& sample : std::vector<Case>{
           {"t,y\n0,1\n1,2\n\n2\n", ":5: expected 2 columns, found 1"},
           {"t,y\n0,1\n1,2\n2,3,4\n", ":4: expected 2 columns, found 3"},
           {"t;y\n0;1\n\n1;2\n2;1,234\n", ":5: column 'y': the decimal mark in '1,234'"},
           {"0,1\n1,2\n", ":1: expected a header"},
           {"\n\n", "no rows"},
       }) {
    EXPECT_THAT(refusal_of([&] { table_from(sample.text); }), HasSubstr(sample.expected));
  }
  EXPECT_THAT(refusal_of([] {
                table_from("x,y\n", {"a", "b", "score"});
              }),
              HasSubstr("expected the columns a,b,score"));
}

}  // namespace
}  // namespace fovea::samples
