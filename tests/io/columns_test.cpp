#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/random.hpp"
#include "io/sample_file.hpp"

namespace fovea::samples {
namespace {

using testing::HasSubstr;

/// Sets the option that a message spells as `name=value`.
void follow(const std::string& advice, GraphReadOptions& options) {
  const std::string name = advice.substr(0, advice.find('='));
  const std::string value = advice.substr(advice.find('=') + 1);
  if (name == "columns")
    options.columns = {value.substr(0, value.find(',')), value.substr(value.find(',') + 1)};
  if (name == "weight") options.weight = value;
  if (name == "type") options.type = value;
  if (name == "header") options.header = value == "yes";
  if (name == "decimal")
    options.decimal = value == "comma" ? DecimalMark::comma : DecimalMark::point;
  if (name == "repeats") options.repeats = value == "sum" ? Repeats::sum : Repeats::keep_largest;
  if (name.ends_with("directed")) options.directed = name == "directed";
  for (const auto& known : graph_format_names()) {
    if (name == "format" && value == known.first) options.format = known.second;
  }
}

struct Advice {
  std::string text;
  std::string advice;
  std::string expected;
};

void expect_advice(bool stops, const std::vector<Advice>& cases) {
  for (const Advice& sample : cases) {
    std::string said = graph_refusal(sample.text);
    EXPECT_EQ(said != "no error", stops) << sample.text << said;
    if (said == "no error")
      said = fmt::to_string(fmt::join(graph_from(sample.text).facts.notes, "\n"));
    EXPECT_THAT(said, HasSubstr("`" + sample.advice + "`")) << sample.text;
    GraphReadOptions options;
    follow(sample.advice, options);
    expect_graphs({{sample.text, sample.expected}}, options);
  }
}

TEST(Columns, FollowingARefusalGivesTheRightGraph) {
  const char* const triples = "0\t100\t1\n1\t100\t2\n2\t101\t3\n3\t101\t4\n";
  const char* const indexed = "0,5,7\n1,7,9\n2,9,5\n3,9,4\n";
  const char* const square = "0 1 1\n1 0 0\n1 0 0\n";
  expect_advice(true,
                {
                    {triples, "format=triples", "0>1/100 1>2/100 2>3/101 3>4/101"},
                    {triples, "columns=1,3", "0-1 1-2 2-3 3-4"},
                    {triples, "columns=1,2", "0-100 1-100:2 101-2:3 101-3:4"},
                    {"x\tknows\ty\ny\tlikes\tz\n", "format=triples", "x>y/knows y>z/likes"},
                    {indexed, "columns=2,3", "4-9 5-7 5-9 7-9"},
                    {"0,0,1,0.5\n1,0,2,2\n2,1,2,3\n3,2,0,2\n4,2,3,1\n", "columns=2,3",
                     "0-1:0.5 0-2:2 1-2:3 2-3"},
                    {"e1,a,b\ne2,b,c\n", "columns=2,3", "a-b b-c"},
                    {"when,who,whom\n2020-01-01,a,b\n2020-01-02,b,c\n", "columns=2,3", "a-b b-c"},
                    {"id,left,right\n7,1,2\n8,2,3\n", "columns=2,3", "1-2 2-3"},
                    {"gene1,gene2,protein1,protein2\ng,h,p,q\n", "columns=3,4", "p-q"},
                    {"a b x\nb c y\n", "type=3", "a-b/x b-c/y"},
                    {"a b x\nb c y\n", "weight=none", "a-b b-c"},
                    {"from,to,x,y\na,b,2,3\n", "weight=3", "a-b:2"},
                    {"from,to,x,y\na,b,2,3\n", "weight=none", "a-b"},
                    {"a b 1\nb c ?\nc d 2\nd e 3\n", "weight=none", "a-b b-c c-d d-e"},
                    {square, "format=matrix", "0-1 0-2"},
                    {"0 1 2\n1 0 2\n2 1 0\n", "format=edges", "0-1:2 1-2:0"},
                    {",x,y,z\na,1,2,5\nb,2,3,6\n", "columns=2,3", "1-2:5 2-3:6"},
                    {"a;b;1,234\n", "decimal=comma", "a-b:1.234"},
                    {"a;b;1,234\n", "decimal=point", "a-b:1234"},
                    {"u,v\n1,2\n2,NA\n3,4\n", "header=yes", "1-2 2-NA 3-4"},
                    {"1,2\n2,NA\n3,4\n", "header=no", "1-2 2-NA 3-4"},
                    {"# Nodes: 3 Edges: 5\n1 2\n", "format=edges", "1-2"},
                });
}

TEST(Columns, FollowingAWarningGivesTheOtherGraph) {
  expect_advice(false, {
                           {"left right\na b\nb c\n", "header=yes", "a-b b-c"},
                           {"0,1\n1,2\n2,3\n", "header=yes", "1-2 2-3"},
                           {"left right\n1 2\n", "header=no", "1-2 left-right"},
                           {"u v\nx y\n1 2\n2 3\n", "header=yes", "1-2 2-3 x-y"},
                           {"4 3\n1 2\n2 3\n3 1\n", "header=yes", "1-2 1-3 2-3"},
                           {"1 2\n2 3\nTotal 2\n", "header=no", "1-2 2-3 2-Total"},
                           {"from,to,score\na,b,3\n", "weight=none", "a-b"},
                           {"from,to,via\na,b,x\nb,c,y\n", "type=3", "a-b/x b-c/y"},
                           {"a b 2 7\nb c 3 8\n", "weight=4", "a-b:7 b-c:8"},
                           {"a b 1\nb a 2\n", "undirected", "a-b:3"},
                           {"a b\nb a\nb c\n", "directed", "a>b b>a b>c"},
                           {"a b\na b\n", "repeats=sum", "a-b:2"},
                           {"a b 2\na b 3\n", "repeats=max", "a-b:3"},
                       });
}

TEST(Columns, PandasNumbersAboveAnUnsortedListAreNoEdge) {
  const std::string rows = "7,3\n1,4\n5,1\n3,4\n6,7\n4,5\n3,6\n5,7\n1,6\n4,7\n";
  const std::string edges = "1-4 1-5 1-6 3-4 3-6 3-7 4-5 4-7 5-7 6-7";
  expect_graphs(
      {{"0,1\n" + rows, edges}, {"0,1\n2,3\n" + rows, "0-1 1-4 1-5 1-6 2-3" + edges.substr(11)}});
  expect_advice(false, {{"0,1\n" + rows, "header=no", "0-1 " + edges}});
}

TEST(Columns, UnknownNamesAboveTextAreNoEdge) {
  const char* const text = "when,who,whom\nmon,a,b\ntue,b,c\nwed,c,a\nthu,a,d\n";
  EXPECT_THAT(graph_refusal(text), HasSubstr("`columns=2,3` or `columns=1,2`, and `header=yes`"));
  EXPECT_THAT(graph_refusal(text, {.columns = {"2", "3"}}), HasSubstr("`header=yes`"));
  expect_graphs({{text, "a-b a-c a-d b-c"}}, {.header = true, .columns = {"2", "3"}});
  expect_refusals({{"edge,n1,n2\n1,5,6\n2,6,7\n", "`columns=2,3`"}});
}

TEST(Columns, AQuestionShowsTheFirstRows) {
  EXPECT_THAT(graph_refusal("0,5,7\n1,7,9\n2,9,5\n3,9,4\n"),
              HasSubstr("\n  1:'0' 2:'5' 3:'7'\n  1:'1' 2:'7' 3:'9'"));
  EXPECT_THAT(graph_refusal("from,to\na,b\n", {.columns = {"from", "too"}}),
              HasSubstr("no column 'too'"));
}

TEST(Columns, AnOrdinaryWeightedListIsNeverRefused) {
  expect_graphs({
      {"0 1 5\n1 2 3\n", "0-1:5 1-2:3"},
      {"1 2 3\n2 3 4\n3 4 5\n", "1-2:3 2-3:4 3-4:5"},
      {"0,1,2\n1,2,3\n2,3,4\n3,4,1\n", "0-1:2 1-2:3 2-3:4 3-4"},
      {"0 1 1\n0 2 2\n0 3 3\n0 4 4\n", "0-1 0-2:2 0-3:3 0-4:4"},
      {"0 1 5\n1 2 3\n2 0 4\n3 2 1\n", "0-1:5 0-2:4 1-2:3 2-3"},
      {"1 0 5\n2 0 3\n3 1 4\n4 1 2\n", "0-1:5 0-2:3 1-3:4 1-4:2"},
      {"a b 1000000000\nb c 2000000000\n", "a-b:1e+09 b-c:2e+09"},  // F7
      {"# Nodes: 3 Edges: 2\n# SRC DST UNIXTS\n1 2 1000000000\n2 3 5\n", "1-2 2-3"},
  });
}

TEST(Columns, AreFoundByTheirNames) {
  expect_graphs({
      {"date,sender,recipient\n2020-01-01,a,b\n2020-01-02,b,c\n", "a-b b-c"},  // F2
      {"0,ann,bob\n1,bob,cy\n2,cy,ann\n3,cy,dee\n", "ann-bob ann-cy bob-cy cy-dee"},
      {"SUID,interaction,name,selected\n61,pp,a (pp) b c,false\n62,pd,b c (pd) d,false\n",
       "a-b c/pp b c-d/pd"},
      {"0,1\nann,bob\nbob,cy\n", "ann-bob bob-cy"},  // F12
      {"u,v\nann,bob\ncy,dee\n", "ann-bob cy-dee"},
      {"node1 node2\nnode3 node4\n", "node1-node2 node3-node4"},
      {"id,parent,weight\n1,0,2\n2,0,3\n", "0-1:2 0-2:3"},
      {"x,relation,y\n1,7,2\n2,8,3\n", "1>2/7 2>3/8"},
      {"# weight source target\n5 1 2\n", "1-2:5"},
      {"% asym\n% source target type\n1 2 a\n2 3 b\n", "1>2/a 2>3/b"},
      {"% asym unweighted\nsource target type\n1 2 a\n2 3 b\n", "1>2/a 2>3/b"},
      {"# my small graph\n1 2 5\n", "1-2:5"},
  });
  const std::string biogrid =
      "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor "
      "B\n901\t11\t12\n902\t12\t13\n";  // F3
  expect_graphs({{biogrid, "11-12 12-13"}});
  expect_graphs({{biogrid, "11-12 12-13"}}, {.columns = {"2", "3"}});
  expect_graphs({{biogrid, "11-12 12-13"}},
                {.columns = {"Entrez Gene Interactor A", "entrez_gene_interactor_b"}});
  expect_graphs({{"key,who,whom\nk,a,b\nl,b,c\n", "a>b b>c"}},
                {.directed = true, .columns = {"who", "whom"}});
}

TEST(Rows, AreNeitherLostNorJoined) {
  expect_graphs({
      {"source,target\nann,#ai\n#ai,#ml\n#ml,bo\n# a, remark\n#1,2\n",
       "#ai-#ml #ai-ann #ml-bo"},                      // F4
      {"a\tb\nb c\nc\td\nd\te\n", "a-b b-c c-d d-e"},  // F12
      {"New York\tOslo\nSan Jose\nOslo\tRome\nRome\tBonn\n",
       "Bonn-Rome New York-Oslo Oslo-Rome San Jose"},
      {"a b\nx\nb c\ny", "a-b b-c x y"},
      {"% sym dynamic\n1 2 1 5\n2 3 1 5\n2 1 -1 6\n3 4 1 9\n3 4 -1 8\n", "1 2-3 3-4"},  // F11
      {"% asym dynamic\n1 2 1\n1 2 -1\n2 1 1\n", "2>1"},
  });
  expect_refusals({
      {"source\ttarget\nAnn\t\"Big Bob\nBob\tCy\nCy\tDee\nDee\tPipe 5\"\n",
       ":2: a quote opens here"},                           // F5
      {"10 20\n20 30\n3", ":3: the file seems cut short"},  // F13
      {"a,\"b\nb,c,extra\nc,d\"\nd,e\ne,f\n", ":1: a quote opens here"},
      {"from,to,layer\na,b,x\nb,c", ":3: the file seems cut short"},
  });
}

TEST(MatrixTable, GivesGraphs) {  // F6
  const std::string star = "ann-bob ann-cy";
  expect_graphs({
      {";ann;bob;cy\nann;0;1;1\nbob;1;0;0\ncy;1;0;0\n", star},
      {"Friends\n\nwho,ann,bob,cy\ncy,1,,\nann,,1,1\nbob,1,,\n", star},
      {"\"ann\" \"bob\" \"cy\"\n\"ann\" 0 1 1\n\"bob\" 1 0 0\n\"cy\" 1 0 0\n", star},
      {"Friends,,,\n,ann,bob,cy\nann,False,True,True\nbob,True,False,False\ncy,True,False,False\n",
       star},
      {";7;9\n7;0;0,5\n9;0;0\n", "7>9:0.5"},
      {"0 2 0 0\n2 0 0 0\n0 0 0 1\n0 0 1 0\n", "0-1:2 2-3"},
      {"a,b,c,d\n0,2,0,0\n0,0,0,0\n0,0,0,1\n0,0,1,0\n", "a>b:2 c>d d>c"},
      {"a,0,2,0,0\nb,2,0,0,0\nc,0,0,0,0\nd,0,0,0,0\n", "a-b:2 c d"},
  });
  EXPECT_THAT(graph_refusal("1 1 1\n1 0 0\n", {.format = GraphFormat::matrix}), HasSubstr("2 x 3"));
  EXPECT_THAT(graph_refusal(",a,b\na,0,1\nc,1,0\n", {.format = GraphFormat::matrix}),
              HasSubstr(":3: no column has the label 'c'"));
}

/// One graph in a random layout: any order of named columns, an index, titles, quotes.
struct RandomLayout {
  explicit RandomLayout(int seed) : random(seed) {
    const int nodes = 6 + static_cast<int>(random.below(30));
    const std::string prefix = std::vector<std::string>{"", "n", "Zoë "}[random.below(3)];
    const bool weighted = random.below(2) == 0;
    const std::string fraction = random.below(2) == 0 ? "" : ".5";
    for (int from = 0; from < nodes; ++from) {
      for (int to = from + 1; to < nodes; ++to) {
        if (from > 1 && random.below(4) > 0) continue;
        const std::string weight = weighted ? std::to_string(2 + random.below(8)) + fraction : "1";
        edges.push_back(
            {prefix + std::to_string(from), prefix + std::to_string(to), std::stod(weight)});
        rows.push_back({edges.back().source, edges.back().target});
        if (weighted) rows.back().push_back(weight);
        std::swap(rows.back(), rows[random.below(rows.size())]);
      }
    }
    const std::uint64_t naming = random.below(4);
    if (naming > 0)
      rows.insert(rows.begin(), naming == 1 && weighted ? Row{"left", "right", "score"}
                                                        : Row{"Source", "Target", "Weight"});
    if (naming > 0) rows[0].resize(rows[1].size());
    const std::uint64_t extra = random.below(4);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const bool is_header = naming > 0 && k == 0;
      if (naming == 3) std::ranges::reverse(rows[k]);
      if (extra == 1)
        rows[k].insert(rows[k].begin(), is_header ? "id" : std::to_string(naming > 0 ? k - 1 : k));
      if (extra == 2)
        rows[k].insert(rows[k].begin(),
                       is_header ? "date" : fmt::format("2020-01-{}", 10 + k % 20));
    }
  }

  std::string text() {
    const std::string between = std::vector<std::string>{",", ";", "\t", " "}[random.below(4)];
    const bool quoted = between == " " || random.below(3) == 0;
    const char* const end = random.below(2) == 0 ? "\n" : "\r\n";
    std::string text = random.below(4) == 0 ? "# exported today\n\n" : "";
    for (const Row& row : rows) {
      text += fmt::format("{0}{1}{0}{2}", quoted ? "\"" : "",
                          fmt::join(row, quoted ? '"' + between + '"' : between), end);
    }
    return text;
  }

  using Row = std::vector<std::string>;
  Random random;
  std::vector<NamedEdge> edges;
  std::vector<Row> rows;
};

TEST(Columns, AnyLayoutGivesTheCleanGraphOrAQuestion) {
  constexpr int layouts = 300;
  int refused = 0;
  for (int seed = 0; seed < layouts; ++seed) {
    RandomLayout layout(seed);
    const std::string text = layout.text();
    const std::string expected = spelled(make_named_graph(MPI_COMM_SELF, layout.edges));
    if (const std::string said = graph_refusal(text); said != "no error") {
      ++refused;
      EXPECT_THAT(said, HasSubstr("`columns=2,3`")) << text;
      expect_graphs({{text, expected}}, {.columns = {"2", "3"}});
    } else {
      expect_graphs({{text, expected}});
    }
  }
  EXPECT_LT(refused, layouts / 5);
}

}  // namespace
}  // namespace fovea::samples
